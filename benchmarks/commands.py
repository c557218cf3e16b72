"""Measure every command, family and format on a small and a large input, and print a Markdown table.

    python benchmarks/commands.py [WORD ...]

With words, only the rows whose name contains one of them are measured.
"""

import sys
from functools import partial

import command_jobs as jobs
import family_problems as problems
from generated_inputs import EXAMPLES_DIRECTORY
from measurement import compile_bytecode, enter_temporary_directory

FORMAT_OPTIONS = {
    "PDF": (),
    "PDF slides": ("--paper", "slide"),
    "PDF by WeasyPrint": ("--pdf-engine", "weasyprint"),
    "HTML": ("--format", "html"),
    "Word": ("--format", "docx"),
    "LaTeX": ("--format", "tex"),
    "Markdown": ("--format", "md"),
}
FAMILY_SIZES = {
    "Hopfield, units": (10, 100, problems.create_hopfield),
    "BAM, units": (10, 100, problems.create_bam),
    "Kohonen, 10 epochs, rows": (50, 500, problems.create_kohonen),
    "LVQ, 10 epochs, rows": (50, 500, problems.create_lvq),
    "Convolution with a gradient step, image side": (8, 26, problems.create_convolution),
    "LeNet-5 forward, image side": (16, 32, problems.create_lenet),
    "Graph with Adam, iterations": (20, 200, problems.create_graph),
    "RNN with a gradient step, time steps": (3, 30, problems.create_rnn),
    "LSTM, time steps": (3, 30, problems.create_lstm),
    "Attention, tokens": (3, 10, problems.create_attention),
    "RBF, rows": (20, 200, problems.create_rbf),
    "Design of a parity network, inputs": (2, 5, problems.create_design),
}
ASSIGNMENTS = sorted(path.stem for path in EXAMPLES_DIRECTORY.glob("homework-*.toml"))

# Each row has a small size, a large size, and the function that measures one size.
JOBS = {
    **{
        f"Solution as {name}, steps": (24, 240, lambda size, options=options: jobs.solve_steps(size, *options))
        for name, options in FORMAT_OPTIONS.items()
    },
    "Backpropagation on XOR, worked steps": (36, 376, jobs.solve_long_backpropagation),
    "Perceptron with its verdict, rows": (1_000, 10_000, jobs.solve_table),
    "Perceptron on separable data, rows": (1_000, 10_000, partial(jobs.solve_table, flipped_share=0)),
    "Backpropagation, rows": (1_000, 10_000, lambda size: jobs.solve_table(size, "--rule", "backprop")),
    "A workbook, one epoch, JSON, rows": (
        *(1_000, 10_000),
        lambda size: jobs.solve_table(size, "--epochs=1", "--format=json", name="data.xlsx"),
    ),
    **{
        name: (*sizes, partial(jobs.solve_generated_problem, create_keys))
        for name, (*sizes, create_keys) in FAMILY_SIZES.items()
    },
    "Python: solving and notebook display, problems": (10, 100, jobs.solve_in_python),
    "Python: figures as SVG and PNG, example": ("xor", "paper-backprop", jobs.save_figures),
    "Sheets and keys as PDF, students": (30, 300, jobs.write_homework),
    "Sheets and keys as Word, students": (3, 30, lambda size: jobs.write_homework(size, "--format", "docx")),
    "Moodle bank, students": (30, 300, lambda size: jobs.write_homework(size, "--format", "moodle")),
    "Exam of five questions with keys, students": (4, 40, partial(jobs.write_homework, example="exam")),
    **{
        f"Drawing variants of {example}, students": (
            *(30, 300),
            lambda size, example=example: jobs.write_homework(size, "--format", "json", example=example),
        )
        for example in ASSIGNMENTS
    },
    "Marking Arabic sheets, with feedback, students": (30, 300, jobs.mark_sheets),
    "Marking a backpropagation table, students": (30, 300, jobs.mark_table),
    "Marking an exam's table, students": (4, 40, partial(jobs.mark_table, example="exam")),
    "Gradebook of three assignments, students": (30, 300, jobs.write_gradebook),
}


def main(words: list[str]) -> None:
    compile_bytecode()
    print("| Job | Small | | Large | |\n|---|--:|--:|--:|--:|")
    for name, (*sizes, job) in JOBS.items():
        if not words or any(word.lower() in name.lower() for word in words):
            cells = [name]
            for size in sizes:
                with enter_temporary_directory():
                    seconds, megabytes = job(size)
                cells += [f"{size:,}" if isinstance(size, int) else size, f"{seconds:.1f} s, {megabytes:.0f} MB"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
