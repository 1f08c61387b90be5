"""Writes the runtime's headers as C initializers: embed.py OUTPUT HEADER..."""
import json
import sys
from pathlib import Path


def initializer(header: Path) -> str:
    lines = header.read_text(encoding="ascii").splitlines(keepends=True)
    return "{%s,\n%s},\n" % (json.dumps(header.name), "\n".join(map(json.dumps, lines)))


Path(sys.argv[1]).write_text("".join(initializer(Path(name)) for name in sys.argv[2:]))
