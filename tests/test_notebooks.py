"""Executes every notebook, and each exercise once more with its solution."""

import ast
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
SOLUTION = re.compile(r"<summary>Solution</summary>.*?```python\n(.*?)```", re.DOTALL)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.mark.thorough
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_solutions_pass(path):
    notebook = nbformat.read(path, as_version=4)
    cells, exercises = [], []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and (solution := SOLUTION.search(cell.source)):
            exercise = cells[-1]
            check = ast.unparse(ast.parse(exercise.source).body[-1])
            cells.append(nbformat.v4.new_code_cell(solution[1] + check))
            exercises.append((exercise, cells[-1]))
        cells.append(cell)
    notebook.cells = cells
    NotebookClient(notebook, timeout=300, startup_timeout=300).execute(cwd=str(FOLDER))

    assert len(exercises) >= 2
    for exercise, solved in exercises:
        assert "Correct" not in printed(exercise), exercise.source
        assert "✓ Correct." in printed(solved), solved.source
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert any(kind.startswith("image/") for each in outputs for kind in each.get("data", ()))


def test_the_course_lists_every_notebook():
    listed = re.findall(r"\]\((\S+\.ipynb)\)", (FOLDER / "README.md").read_text(encoding="utf-8"))
    assert listed == [path.name for path in NOTEBOOKS]
