"""`typedtorch server`: a language server over the analysis."""
