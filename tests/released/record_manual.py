"""Copy the code blocks of a checkout's manual into manual.json: `python record_manual.py CHECKOUT`."""

import json
import re
import sys
from pathlib import Path
from textwrap import dedent

FENCED_OR_INDENTED = re.compile(r"^```\w*\n((?s:.*?))^```|(?<=\n\n)((?:    .*\n)+)", re.MULTILINE)


def main(checkout):
    blocks = {"cobaya.yaml": (checkout / "docs/cobaya.yaml").read_text().splitlines()}
    for page in [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]:
        for number, (fenced, indented) in enumerate(FENCED_OR_INDENTED.findall(page.read_text()), start=1):
            blocks[f"{page.stem} {number}"] = (fenced or dedent(indented)).splitlines()
    Path(__file__).with_name("manual.json").write_text(json.dumps(blocks, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
