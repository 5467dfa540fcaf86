"""The commands as functions. The public ones are exported by `concretize` itself."""
