"""Files and frames in, named columns of numbers out."""
