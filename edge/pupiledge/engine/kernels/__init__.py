"""The definition of the fixed-point arithmetic, in NumPy. The C in edge/native gives the same bits."""
