import sys

from sagelib.cli import main

sys.exit(main())
