import sys

from isalab.cli import main

sys.exit(main())
