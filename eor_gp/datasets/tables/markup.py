"""From the LaTeX, HTML and typography of a cell or title to plain text."""

import re
import unicodedata

FOOTNOTE = "\u2020"  # what every mark of a footnote becomes

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-")
    | dict.fromkeys("\u00a0\u2002\u2003\u2009\u200a\u202f\u3000", " ")
    | {chr(0xFEE0 + code): chr(code) for code in range(33, 127)}  # full-width forms
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060\x1a", "")
)
_SYMBOLS = str.maketrans(
    dict.fromkeys("\u2264\u2272\u2a7d", "<")
    | dict.fromkeys("\u2265\u2273\u2a7e", ">")
    | dict.fromkeys("\u223c\u2243\u2248", "~")
    | dict.fromkeys("\u2217\u22c6\u2605", "*")
    | dict.fromkeys("\u2021\u00a7", FOOTNOTE)
    | dict.fromkeys("\u27e8\u27e9\u3008\u3009\u0304\u0305", "")  # the brackets and bars of averages
    | {"\u00b7": "*", "\u2212": "-", "\u1e45": "ndot", "\u1e44": "Ndot"}
)
_STYLES = (
    "rm it bf sc sf tt em mathrm mathit mathbf mathsf mathcal boldsymbol bm boldmath text textrm textit "
    "textbf textsc textnormal texttt emph mbox hbox ensuremath operatorname small footnotesize scriptsize "
    "scriptstyle displaystyle left right big bar overline langle rangle substack colhead dcolhead phn phs "
    "phd cite citet citep citealt citealp underline"
)
_COMMANDS = (
    dict.fromkeys(_STYLES.split(), "")
    | dict.fromkeys(("le", "leq", "leqslant", "lesssim", "la", "lt", "textless"), "<")
    | dict.fromkeys(("ge", "geq", "geqslant", "gtrsim", "ga", "gt", "textgreater"), ">")
    | dict.fromkeys(("sim", "simeq", "approx"), "~")
    | dict.fromkeys(("ast", "star", "cdot"), "*")
    | dict.fromkeys(("dagger", "ddagger", "dag", "ddag"), FOOTNOTE)
    | dict.fromkeys(("nodata", "ldots", "cdots", "dots"), "...")
    | dict.fromkeys(("quad", "qquad"), " ")
    | {"pm": "\u00b1", "times": "\u00d7", "textendash": "-", "textemdash": "-"}
)
_ROMAN = {"1": "I", "2": "II", "3": "III"}


def without_typography(text: str) -> str:
    """`text` with plain hyphens, spaces and quotes, and without invisible characters."""
    return text if text.isascii() and "\x1a" not in text else text.translate(_TYPOGRAPHY)


def plain(text: str) -> str:
    r"""Remove the markup of a cell or title. A command that is not known stays, with its backslash.

    Example:
        >>> plain(r"$\mathbf{0.59^{+0.11}_{-0.15}}$")
        '0.59^+0.11_-0.15'
    """
    if not text.isascii():
        text = re.sub("[\u2070\u00b9\u00b2\u00b3\u2074-\u207b]+", r"^\g<0>", text)
        text = re.sub("[\u2080-\u208b]+", r"_\g<0>", text)
        text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    if "</su" in text:
        text = re.sub("</su[bp]>", "", text.replace("<sup>", "^").replace("<sub>", "_"))
    if "\\" in text or "$" in text:
        text = _without_latex(text)
    text = text.replace("{", "").replace("}", "").strip()
    for emphasis in ("**", "`"):
        if text.startswith(emphasis) and text.endswith(emphasis):
            text = text[len(emphasis) : -len(emphasis)]
    return text


def _without_latex(text: str) -> str:
    text = re.sub(
        r"\\(tablenotemark|tablefootmark|tnote|footnotemark)\s*(\{[^}]*\}|\[\w*\])?", FOOTNOTE, text
    )
    text = re.sub(r"\\(phantom|hspace\*?|color|textcolor|cellcolor|rowcolor|label)\s*\{[^}]*\}", "", text)
    text = re.sub(r"\\ion\{(\w+)\}\{(\w+)\}", lambda ion: ion[1] + _ROMAN.get(ion[2], ion[2]), text)
    text = text.replace(r"\textsuperscript", "^").replace(r"\textsubscript", "_")
    text = re.sub(r"""\\\\|\\['`"~^!]|(?<!\\)\$|\\[()]""", "", text)  # line breaks, accents and mathematics
    text = re.sub(r"\\[,;: ]|~", " ", text)
    text = re.sub(r"\\([A-Za-z]+)", lambda command: _COMMANDS.get(command[1], command[0] + " "), text)
    text = re.sub(r" *([_^])\{? *| +(?=[)\]])", r"\1", text)
    return re.sub(r"\\([%&_#$])", r"\1", text)
