<# The functions that the body calls. They follow custom.typ, so they use its colours. #>
#let text-direction = {% if localizer.direction == "rtl" %}rtl{% else %}ltr{% endif %}

#let hairline = 0.4 * unit + rule-color

#let formula(description, equation) = math.equation(alt: description, equation.body)
#let tall-formula(description, equation) = box(inset: (y: 0.1em), {
  set par(leading: 0pt) // an inline equation may overlap the leading
  formula(description, equation)
})
#let accented = math.accent
#let numeral(digits) = math.class("normal", text(digits))
#let math-text = text.with(font: math-fonts, dir: ltr{% if localizer.digit_format.digits %}, number-width: "proportional"{% endif %})
#let inline-math(body) = box(math-text(size: {{ 0.9 if localizer.direction == "rtl" else 1 }}em, body))
#let changed(body) = text(fill: highlight-color, weight: "bold", if type(body) == str { body } else {
  show math.equation: math.bold
  body
})

#let title-block(body, subtitle, logo) = {% if is_slide %}v(30%) + {% endif %}block(
  width: 100%, stroke: (bottom: 1.6 * unit + accent), inset: (bottom: 8 * unit), below: 11 * unit,
  grid(columns: (1fr, auto), align: bottom, {
    if subtitle != none { par(text(fill: muted, subtitle)) }
    text(fill: accent, title(body))
  }, logo),
)
#let section(level, body) = text(fill: accent, heading(level: level, body))
#let lead(body) = block(sticky: true, par(body))
#let note(body) = text(size: 0.87em, fill: muted, par(body))
#let formula-lines(lines) = box(math-text(size: 11 * unit, align(left, lines.join(linebreak() + h(1.3em)))))
#let display-math(lines) = block(width: 100%, above: 7 * unit, below: 9 * unit, align(center, formula-lines(lines)))

#let answer-field(address, kind) = link(address, if kind == "cell" {
  box(width: 100%, height: 18 * unit)
} else if kind == "paragraph" {
  box(width: 100%, height: 90 * unit, stroke: hairline)
} else {
  box(width: if kind == "words" { 150 * unit } else { 90 * unit }, height: 16 * unit, baseline: 4 * unit,
    stroke: (bottom: (thickness: 0.6 * unit, dash: "dotted")))
})

// A worked step. Each line is a row of boxes, which share a baseline.
#let step-title(body) = text(fill: accent, strong(body)) + h(0.8em)
#let step(scale, label-width, is-breakable, header, ..cells) = text(size: font-size * scale, block(
  breakable: is-breakable, above: 9 * unit, below: 9 * unit,
  grid(
    columns: (label-width * 10.5 * unit * scale, 1fr), inset: (x: 0pt, y: 3.2 * unit * scale), stroke: (top: hairline),
    ..if header != none {
      (grid.header(grid.cell(
        colspan: 2, fill: step-fill, stroke: (top: 0.8 * unit + accent), inset: (x: 5 * unit, y: 4 * unit), header,
      )),)
    },
    ..cells,
  ),
))
#let step-remark(body) = grid.cell(colspan: 2, breakable: false, inset: (x: 5 * unit), text(size: 0.95em, body))
#let leading-remark(body) = grid.header(level: 2, repeat: false, step-remark(body)) // stays with the next row
#let step-label(body) = grid.cell(inset: (x: 4 * unit), {
  set par(leading: 0.15em)
  text(size: 0.86em, fill: accent, body)
})
// The negative inset keeps Typst from wrapping a line again if its width was underestimated.
#let step-lines(scale, is-breakable, leading, equations) = grid.cell(
  breakable: is-breakable, inset: (right: -4em, top: 3.2 * unit * scale + leading - 0.42em), {
  set par(leading: leading)
  math-text(size: 10.5 * unit * scale, if is-breakable {
    for (is-tall, lines) in equations { block(breakable: is-tall, spacing: leading, lines.join(linebreak())) }
  } else {
    equations.map(equation => equation.last()).flatten().join(linebreak())
  })
})
// The negative insets keep a formula on one line if its width was underestimated.
#let left-side(width, body) = box(width: width * 1em, inset: (left: -20em, right: 0.28em), h(1fr) + body)
#let column(width, body) = box(width: width * 1em, inset: (right: -20em), body)
#let gap = h(0.28em)
#let indent = h(1.3em)

#let data-table(widths, style, direction, is-breakable, is-sticky, caption, header-count, has-single-lines, ..cells) = {
  let padding = 3 * unit
  let is-ruled = style in ("grid", "fields")
  let rule = 0.9 * unit + ink
  align(center, block(breakable: is-breakable, sticky: is-sticky and not is-breakable, spacing: 2 * unit + 3 * padding, {
    set par(leading: 0.3em)
    set text(size: font-size - 1.5 * unit)
    if caption != none { block(sticky: true, below: 5 * unit, text(fill: muted, caption)) }
    set text(dir: direction)
    // The outset keeps the fill of a cell from covering the rules.
    block(stroke: (top: rule, bottom: rule), outset: (y: 0.45 * unit), table(
      columns: widths.map(width => width * unit),
      rows: (auto,) * header-count + (if has-single-lines { 16.5 * unit } else { auto },),
      inset: (x: if style == "prose" { 4 * unit } else { unit }, y: padding),
      align: (center + horizon,) * (widths.len() - 1) + (if style == "prose" { start } else { center } + horizon,),
      stroke: if style != "data" {
        (x, y) => (top: if y > header-count { hairline }, x: if is-ruled and y + 1 >= header-count { hairline })
      },
      ..cells,
      table.hline(y: header-count, stroke: 0.5 * unit + ink),
    ))
  }))
}
#let math-cell = math-text.with(size: 10 * unit)
#let field-cell = table.cell.with(inset: 0.5 * unit)
#let changed-cell(body) = table.cell(fill: highlight-fill, changed(body))
#let group-cell(span, body) = table.cell(colspan: span, align: center + bottom, text(fill: accent, body))

#let definitions(style, ..cells) = block(above: 7 * unit, below: 7 * unit, if style == "formulas" {
  // A page break leaves neither the first formula nor the last one alone.
  let rows = cells.pos().chunks(2)
  for (index, row) in rows.enumerate() {
    block(
      breakable: false, spacing: 7 * unit, sticky: index + 1 < rows.len() and index in (0, rows.len() - 2),
      grid(columns: (125 * unit, 1fr), column-gutter: 6 * unit, align: horizon, ..row),
    )
  }
} else {
  grid(
    columns: if style == "identity" { (auto, 1fr, auto, 1fr) } else { (88 * unit, 1fr) },
    column-gutter: 6 * unit, row-gutter: 0.55em, align: if style == "prose" { top } else { horizon },
    ..cells.pos().map(grid.cell.with(breakable: false)),
  )
})
#let term(body) = text(fill: accent, body)

#let panel-title(body) = block(sticky: true, below: 6 * unit, text(fill: accent, strong(body)))
// Typst moves a sticky block that would split to the next page, and splits it only from the top of one.
// The invisible block is what it sticks to.
#let keep-together(body, ..options) = {
  block(width: 100%, sticky: true, above: 11 * unit, below: 0pt, ..options, body)
  block(width: 0pt, height: 0pt, fill: white, above: 0pt, below: 11 * unit)
}
#let framed(is-result, body) = keep-together(
  inset: (x: 9 * unit, y: 8 * unit),
  fill: panel-fill, stroke: if is-result { 1.2 * unit + accent } else { 0.6 * unit + accent.lighten(55%) },
  text(size: if is-result { font-size } else { font-size - unit }, body),
)
#let side-by-side(alignment, widths, ..cells) = align(center, block(breakable: false, above: 8 * unit, below: 6 * unit, grid(
  columns: widths.map(width => width * unit), align: center + alignment, ..cells,
)))
#let compact(body) = {
  set text(size: font-size - unit)
  set par(leading: 0.3em, spacing: 0.55em)
  show heading.where(level: 1): set text(size: font-size + 0.5 * unit)
  show heading.where(level: 1): set block(above: 9 * unit, below: 5 * unit)
  body
}

#let drawing(width, height, zoom, description, caption, paths, labels) = block(
  width: 100%, breakable: false, spacing: 8 * unit,
  figure(kind: image, alt: description, caption: caption, {
    let factor = zoom * unit
    box(width: width * factor, height: height * factor, text(size: factor, {
      place(top + left, pdf.artifact(image(bytes(paths), format: "svg", width: 100%, height: 100%)))
      for (x, y, alignment, body) in labels {
        place(top + left, dx: (x - if alignment == left { 0 } else if alignment == center { 250 } else { 500 }) * factor,
          dy: (y - 20) * factor,
          box(width: 500 * factor, height: 40 * factor, align(alignment + horizon, body)))
      }
    }))
  }),
)
#let figure-text(body) = text(size: (font-size / unit - 2) * 1em, fill: muted, body)
#let picture(data, description, width, height) = context {
  let size = measure(image(data))
  image(data, alt: description, width: calc.min(width, height * (size.width / size.height)) * unit)
}
#let contents-line(body, page) = body + " " + box(width: 1fr, repeat(gap: 0.15em)[.]) + " " + format-page-number(page)
// A chunk is given its entries, since it cannot see the headings of the other chunks.
#let contents(body, ..entries) = {
  block(sticky: true, above: 14 * unit, text(size: font-size + 3.5 * unit, fill: accent, strong(body)))
  show outline.entry: entry => block(spacing: 0.7em, link(
    entry.element.location(), contents-line(entry.body(), entry.element.location().page()),
  ))
  if entries.pos() == () { outline(title: none, depth: 1) }
  for entry in entries.pos() { block(spacing: 0.7em, contents-line(..entry)) }
}
