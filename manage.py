#!/usr/bin/env python
from skillreview.cli import main

if __name__ == "__main__":
    main()
