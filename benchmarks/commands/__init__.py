"""Every command as a whole process, by size, shape and input format."""
