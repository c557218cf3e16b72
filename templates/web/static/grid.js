// An editable table of inputs and targets. It always ends with a blank row.

import { callTask } from "./api.js";
import { createElement, formatMessage } from "./page.js";

const MIN_ROW_COUNT = 3;

export class DataGrid {
  /** `onEdit` receives each edit of the table, and `onError` the error of a paste. */
  constructor(element, onEdit, onError) {
    const { names, rows, input_count, target_count } = JSON.parse(element.dataset.grid);
    Object.assign(this, { element, onEdit, names, rows, inputCount: input_count, targetCount: target_count });
    this.isTest = JSON.parse(element.dataset.path).at(-1) === "test";
    element.addEventListener("input", (event) => this.storeCell(event.target));
    element.addEventListener("keydown", (event) => this.moveFocus(event));
    element.addEventListener("paste", (event) => this.pasteTable(event).catch(onError));
    this.renderTable();
  }

  get columnCount() {
    return this.inputCount + this.targetCount;
  }

  /** The heading row has the index -1. */
  getCellId(row, column) {
    return `cell.${this.element.dataset.key}.${row}.${column}`;
  }

  createCell(row, column) {
    const isTarget = column >= this.inputCount;
    const name = formatMessage(isTarget ? "target" : "input", { number: column + 1 });
    if (row < 0 && (isTarget || this.isTest)) return createElement("th", { className: isTarget ? "target" : "" }, name);
    const input = createElement("input", {
      id: this.getCellId(row, column),
      value: (row < 0 ? this.names : this.rows[row])?.[column] ?? "",
      placeholder: row < 0 ? name : "",
      ariaLabel: row < 0 ? name : formatMessage("cell", { row: row + 1, column: name }),
      dir: row < 0 ? "auto" : "ltr",
      autocomplete: "off",
    });
    Object.assign(input.dataset, { row, column });
    return createElement(row < 0 ? "th" : "td", { className: isTarget ? "target" : "" }, input);
  }

  createRow(row) {
    const cells = Array.from({ length: this.columnCount }, (_, column) => this.createCell(row, column));
    return createElement("tr", {}, ...cells);
  }

  createCounter(property, label, minimum) {
    const createButton = (text, offset) =>
      createElement("button", {
        type: "button",
        id: `${this.element.dataset.key}.${property}.${offset}`,
        textContent: text,
        ariaLabel: `${formatMessage(label)} ${text}`,
        disabled: this[property] + offset < minimum,
        onclick: () => this.resizeColumns(property, offset),
      });
    return createElement("span", {}, formatMessage(label), createButton("−", -1), createButton("+", 1));
  }

  renderTable() {
    const focusedId = document.activeElement.id;
    const rowCount = Math.max(this.rows.length + 1, MIN_ROW_COUNT);
    this.body = createElement("tbody", {}, ...Array.from({ length: rowCount }, (_, row) => this.createRow(row)));
    const table = createElement("table", {}, createElement("thead", {}, this.createRow(-1)), this.body);
    const counters = [
      this.createCounter("inputCount", "input_count", 1),
      this.createCounter("targetCount", "target_count", 0),
    ];
    this.element.replaceChildren(
      createElement("div", { className: "table-frame short" }, table),
      createElement("div", { className: "counters" }, ...counters),
    );
    document.getElementById(focusedId)?.focus();
  }

  resizeColumns(property, offset) {
    const end = property === "inputCount" ? this.inputCount : this.columnCount;
    for (const row of this.rows.filter(Boolean)) {
      if (offset > 0) row.splice(end, 0, "");
      else row.splice(end - 1, 1);
    }
    this[property] += offset;
    this.renderTable();
    this.emitEdit();
  }

  storeCell({ dataset, value }) {
    const row = Number(dataset.row);
    (row < 0 ? this.names : (this.rows[row] ??= []))[dataset.column] = value;
    if (row === this.body.rows.length - 1) this.body.append(this.createRow(row + 1));
    this.emitEdit();
  }

  emitEdit() {
    const padCells = (cells, length) => Array.from({ length }, (_, column) => cells[column]?.trim() ?? "");
    const rows = this.rows.map((row) => padCells(row, this.columnCount)).filter((row) => row.some(Boolean));
    this.onEdit({
      names: padCells(this.isTest ? [] : this.names, this.inputCount),
      inputs: rows.map((row) => row.slice(0, this.inputCount)),
      targets: rows.map((row) => row.slice(this.inputCount)),
    });
  }

  moveFocus(event) {
    const offset = { ArrowDown: 1, ArrowUp: -1, Enter: event.shiftKey ? -1 : 1 }[event.key];
    const { row, column } = event.target.dataset;
    if (!offset || row === undefined) return;
    event.preventDefault();
    const nextCell = document.getElementById(this.getCellId(Number(row) + offset, event.key === "Enter" ? 0 : column));
    nextCell?.focus();
    nextCell?.select();
  }

  /** A table that is pasted into the first cell replaces the grid; elsewhere it fills the cells from there. */
  async pasteTable(event) {
    const text = event.clipboardData.getData("text/plain");
    if (!/[\t\n]/.test(text.trim())) return;
    event.preventDefault();
    const [firstRow, firstColumn] = [Math.max(event.target.dataset.row, 0), Number(event.target.dataset.column)];
    const { rows, header, file } = await callTask("paste", { text });
    if (file) return this.onEdit({ action: "file", text: file });
    const columnCount = Math.max(...rows.map((row) => row.length));
    if (firstRow === 0 && firstColumn === 0) {
      if (this.isTest) this.targetCount = Math.max(columnCount - this.inputCount, 0);
      this.targetCount = Math.min(this.targetCount, columnCount - 1);
      Object.assign(this, { rows, names: header ?? [], inputCount: columnCount - this.targetCount });
    } else {
      for (const [offset, cells] of (header ? [header, ...rows] : rows).entries()) {
        const row = (this.rows[firstRow + offset] ??= []);
        cells.forEach((cell, column) => (row[firstColumn + column] = cell));
      }
    }
    this.renderTable();
    this.emitEdit();
  }
}
