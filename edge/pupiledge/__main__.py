import sys

from pupiledge.app.cli import main

sys.exit(main())
