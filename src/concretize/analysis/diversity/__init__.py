"""How varied sets of texts are: appendix D of the paper."""
