"""docs/columns.md is made from the declaration. Run this file to write it again."""

from pathlib import Path

from spectt import columns

PAGE = Path(__file__).parents[2] / "docs/columns.md"

INTRODUCTION = """# Columns

The result table has one row for each spectrum, and one for each file that could not be read.
Missing values are masked. Flags are 0 or 1, and masked where they cannot be judged. Equivalent
widths are positive in absorption and negative in emission.

This page is made from `spectt/columns.py` by `python tests/tables/test_column_page.py`.
"""

GROUPS = {
    "Identity": ("", columns.IDENTITY),
    "Measurements": ("These are the same for every model.", columns.MEASURED),
    "Predictions": ("", columns.PREDICTED),
    "Catalogues": (
        "`flag_GaiaCMD` is always there, and the rest once a [catalogue](catalogues.md) is joined.",
        columns.CATALOGUE,
    ),
    "Vetting": ("", columns.VETTING),
    "Stars": ("With `--stars` or `--per-star`; see [export](export.md).", columns.STAR),
}


def page():
    lines = [INTRODUCTION]
    for title, (remark, group) in GROUPS.items():
        lines += [f"## {title}\n", *[f"{remark}\n"] * bool(remark)]
        lines += ["| Column | Unit | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {c.unit} | {c.description} |" for c in group] + [""]
    extra = ", ".join(f"`{column.name}`" for column in columns.EXTRA_INDICES[::2])
    lines += [
        "## Further indices\n",
        "`--all-indices` adds these band equivalent widths in Å. Each has an error column: `e` and",
        "the name for those that start with `L_`, and `e_` and the name for the others.\n",
        f"{extra}\n",
        "## Warnings\n",
        "`warnings` holds these names, separated by commas.\n",
        "| Name | Meaning |",
        "|---|---|",
        *(f"| `{caution.name}` | {columns.CAUTION_TEXT[caution]} |" for caution in columns.Caution),
    ]
    return "\n".join(lines) + "\n"


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run this file to write the page again"


def test_the_page_leaves_no_column_out():
    listed = [column for _, group in GROUPS.values() for column in group]
    assert len(listed) + len(columns.EXTRA_INDICES) == len(columns.COLUMNS)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
