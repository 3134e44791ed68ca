"""An evaluation's figures as tables, in Markdown that also reads well in a terminal."""

from pupiledge.viewers.documents.page import Table
from pupiledge_export.evaluation.figures import BAD_EYE, DIRECTION_ERRORS, LIMITS, Figures, summarise
from pupiledge_export.evaluation.headlines import explanations, headlines
from pupiledge_export.evaluation.scoring import Evaluation

TITLES = {"300w": "300-W", "bioid": "BioID", "gi4e": "GI4E", "muct": "MUCT", "own": "Own labels", "renders": "Renders"}
SHARES = ["found", *(f"e<={limit}" for limit in LIMITS)]

Subsets = dict[str, dict[str, Figures]]  # by subset, then by tracker


def title(evaluation: Evaluation) -> str:
    dataset = evaluation.dataset
    modelled = any(face.model_labelled for face in evaluation.faces)
    return TITLES.get(dataset, dataset) + (" (pupils are model-labelled)" if modelled else "")


def tables(evaluation: Evaluation) -> list[Table]:
    summary = summarise(evaluation)
    pupils = _pupil_tables(summary) if evaluation.faces else []
    return pupils + [_direction_table(part, summary) for part in evaluation.directions]


def _direction_table(part: str, summary: dict[str, Figures]) -> Table:
    scored = {name: figures[part] for name, figures in summary.items() if part in figures}
    subsets: Subsets = {"all": scored}
    for name, figures in scored.items():
        _add_groups(subsets, name, figures["tags"])
    caption = f"{part.capitalize()}: faces found (%), and errors in degrees"
    if lacking := [name for name in summary if name not in scored]:
        caption += f". {', '.join(lacking)} gave none"
    return _accuracy_table(caption, "Pictures", subsets, ["found", *DIRECTION_ERRORS])


def _add_groups(subsets: Subsets, name: str, groups: Figures) -> None:
    for group, members in groups.items():
        for member, figures in members.items():
            subsets.setdefault(f"{group}: {member}", {})[name] = figures


def _pupil_tables(summary: dict[str, Figures]) -> list[Table]:
    overall: Subsets = {}
    by_tag: Subsets = {}
    by_condition: Subsets = {}
    for name, figures in summary.items():
        if "unshifted" in figures:
            overall.setdefault("labels moved by -0.5 px", {})[name] = figures
            overall.setdefault("labels as published", {})[name] = figures["unshifted"]
        else:
            overall.setdefault("all", {})[name] = figures
        _add_groups(by_tag, name, figures["tags"])
        _add_groups(by_condition, name, figures["conditions"])
    found = [
        _accuracy_table("Share of pictures (%) with the worse eye within each limit", "Pictures", overall),
        _accuracy_table("By tag", "Tag", by_tag),
        _accuracy_table("By condition", "Condition", by_condition),
        _confidence_table(summary),
    ]
    return [table for table in found if table.rows]


def markdown(evaluation: Evaluation) -> str:
    summary = summarise(evaluation)
    leads = (f"{model}: **{value}** {meaning}. {detail}" for model, value, meaning, detail in headlines(summary))
    return "\n\n".join(
        [f"## {title(evaluation)}", *leads, *map(markdown_table, tables(evaluation)), *explanations(summary)]
    )


def _accuracy_table(caption: str, kind: str, subsets: Subsets, columns: list[str] = SHARES) -> Table:
    rows = [
        [subset, name, str(figures["pictures"]), *(f"{figures[column]:.2f}" for column in columns)]
        for subset, by_name in subsets.items()
        for name, figures in by_name.items()
    ]
    return Table(caption, [kind, "Model", "count", *columns], rows, text_columns=2)


def _confidence_table(summary: dict[str, Figures]) -> Table:
    rows = [
        [name, *map(str, figures["confidence"].values())] for name, figures in summary.items() if figures["confidence"]
    ]
    header = ["Model", "eyes found", f"errors above {BAD_EYE}", "of those, in the least confident tenth"]
    return Table("Confidence", header, rows, text_columns=1)


def markdown_table(table: Table) -> str:
    return f"{table.caption}:\n\n{markdown_grid([table.header, *table.rows], table.text_columns)}"


def markdown_grid(rows: list[list[str]], text_columns: int) -> str:
    """The first row is the header. Cells are padded, so that it also reads well as plain text."""
    rows = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = ["<" if column < text_columns else ">" for column in range(len(widths))]
    rows.insert(
        1, ["-" * (width - 1) + ("-" if side == "<" else ":") for side, width in zip(sides, widths, strict=True)]
    )
    lines = (
        " | ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True))
        for row in rows
    )
    return "\n".join(f"| {line} |" for line in lines)
