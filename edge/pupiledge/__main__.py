import sys

from pupiledge.cli import main

sys.exit(main())
