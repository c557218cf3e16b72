"""Measure the simulator's warm latency in Chromium: `python benchmarks/browser.py`.

Each time runs from the DOM event to the first animation frame after the step's lines were replaced.
"""

import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import quote

from playwright.sync_api import Page, sync_playwright

EXAMPLES = ("perceptron", "tutorial-and", "kohonen", "adam", "backprop")
DATA_FILES = (("perceptron", 1_000, 10), ("perceptron", 10_000, 30), ("backprop", 1_000, 10))  # rule, rows, inputs
EPOCH_COUNT = 5  # on a data file
TABLE_HEADER = "| Problem | Changed rate, median / maximum (ms) | Next step, median / maximum (ms) |\n|---|--:|--:|"
SAMPLE_COUNT = 20
PAUSE_MILLISECONDS = 150  # between actions, as when a key is pressed quickly

_MEASURE_SCRIPT = """([id, value]) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - startTime));
    });
    observer.observe(document.getElementById("lines"), { childList: true });
    const [control, startTime] = [document.getElementById(id), performance.now()];
    if (value === null) return control.click();
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def measure_action(page: Page, element_id: str, value: str | None = None) -> float:
    """Click the element, or type `value` into it, and return the latency in milliseconds."""
    page.wait_for_timeout(PAUSE_MILLISECONDS)
    return float(page.evaluate(_MEASURE_SCRIPT, [element_id, value]))


def measure_example(page: Page) -> tuple[list[float], list[float]]:
    """Return the latencies of changing the rate, and of moving to a step that has not been shown."""
    rate = float(page.input_value('[id="key.rate"]'))
    setting_times, step_times = [], []
    for index in range(SAMPLE_COUNT + 1):
        setting_times.append(measure_action(page, "key.rate", f"{rate * (1 + index / 100):.4f}"))
        step_times.append(measure_action(page, "next"))
        measure_action(page, "first")
    return setting_times[1:], step_times[1:]


def list_problems(directory: Path) -> Iterator[tuple[str, str]]:
    """Yield each problem's label and the end of its address. Writes the data files into `directory`."""
    yield from ((f"`{example}`", f"&example={example}") for example in EXAMPLES)
    rng = Random(0)
    for rule, row_count, input_count in DATA_FILES:
        rows = ([rng.randint(-999, 999) / 100 for _ in range(input_count)] for _ in range(row_count))
        path = directory / f"{rule}-{row_count}.csv"
        path.write_text("".join(f"{','.join(map(str, row))},{int(sum(row) > 0)}\n" for row in rows))
        keys = {"rule": rule, "rate": "0.1", "epochs": EPOCH_COUNT, "data": {"file": path.name}}
        yield f"`{rule}`, {row_count:,} rows × {input_count}", f"#{quote(json.dumps({'keys': keys}))}"


def format_times(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} / {max(times):.0f}"


def main() -> None:
    with TemporaryDirectory() as directory, sync_playwright() as playwright:
        command = [sys.executable, "-m", "derive", "serve", directory, "--port", "0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout
                origin, token_query = server.stdout.readline().strip().split("/?")
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                print(TABLE_HEADER)
                for label, address_suffix in list_problems(Path(directory)):
                    page.goto(f"{origin}/simulator?{token_query}{address_suffix}")
                    page.wait_for_selector("#lines .fragment")
                    print(f"| {label} | {' | '.join(map(format_times, measure_example(page)))} |", flush=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
