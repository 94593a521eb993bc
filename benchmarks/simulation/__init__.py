"""The simulation study: do the intervals, flags and advice hold where the truth is known?"""
