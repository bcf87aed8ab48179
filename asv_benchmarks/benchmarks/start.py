"""What a new process takes before it has done any work."""

import subprocess
import sys


class Start:
    def timeraw_import(self):
        return "import roughgpu"

    def timeraw_command(self):
        return "import roughgpu.cli.app"

    def track_memory_of_import(self):
        code = "import roughgpu; print(open('/proc/self/status').read().split('VmHWM:')[1])"
        return 1024 * int(subprocess.check_output([sys.executable, "-c", code]).split()[0])

    track_memory_of_import.unit = "bytes"
