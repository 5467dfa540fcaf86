"""`python -m concretize`, which is also what `accelerate launch -m concretize` starts."""

from concretize.cli.main import main

if __name__ == "__main__":
    main()
