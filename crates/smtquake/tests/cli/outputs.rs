//! Commands replace only the files that they wrote, or that the user named as the output.
