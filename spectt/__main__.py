"""``python -m spectt``."""

from spectt.cli import main

if __name__ == "__main__":
    main()
