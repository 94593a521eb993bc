"""Work that spans the stages: importing, and the scheduled run."""
