<# The variables and rules that custom.typ can replace. It is inserted after this file. #>
{% set is_rtl = localizer.direction == "rtl" %}
#let accent = rgb("#1c4b82")
#let ink = rgb("#1b1f24")
#let muted = rgb("#4a525d")
#let rule-color = rgb("#c8cdd4")
#let step-fill = rgb("#e9eff7")
#let panel-fill = rgb("#f7f9fc")
#let highlight-color = rgb("#8f2412")
#let highlight-fill = rgb("#f6ebe6")
// The document tree's sizes are multiples of this length.
#let unit = {{ 1.8 if is_slide else 1 }}pt
#let font-size = {{ catalog["language.size"] }} * unit
#let text-fonts = ({% for font in catalog["language.fonts"] %}{{ font }}, {% endfor %}"STIX Two Math")
#let math-fonts = ("Derive Math", (name: "Amiri", covers: regex("\p{scx=Arabic}")), "STIX Two Math", "Amiri")

#set document(title: {{ document.title | plain_text or "derive" }}, date: none{% if document.code %}, keywords: {{ document.code }}{% endif %})
#set text(
  font: text-fonts, size: font-size, fill: ink, top-edge: 0.8em, bottom-edge: -0.25em, overhang: false,
  lang: {{ language }}, dir: {% if is_rtl %}rtl{% else %}ltr{% endif %},
)
#set par(leading: {{ catalog["language.leading"] - 1.05 }}em, spacing: {{ catalog["language.leading"] - 0.6 }}em)
#set page(
{% if is_slide %}
  width: 960pt, height: 540pt, margin: (x: 36pt, top: 44pt, bottom: 40pt),
{% elif localizer.style.paper == "letter" %}
  paper: "us-letter", margin: (x: 21mm, top: 21mm, bottom: 19mm),
{% else %}
  paper: "a4", margin: (x: 18mm, top: 21mm, bottom: 19mm),
{% endif %}
)
#show title: set text(size: font-size + 10 * unit)
#show title: set block(above: 7 * unit, below: 0pt)
#show heading: set text(size: font-size + unit)
#show heading: set block(above: 13 * unit, below: 7 * unit)
#show heading.where(level: 1): set text(size: font-size + 3.5 * unit)
#show heading.where(level: 1): set block(above: 17 * unit, below: 9 * unit)
#show figure.caption: set text(size: font-size - 2 * unit, fill: muted)
#set figure(numbering: none, gap: 4 * unit)
#show math.equation: set text(font: ("STIX Two Math", "Amiri"))
#set math.mat(delim: "[", align: right, column-gap: 0.7em, row-gap: 0.3em)
#set math.cases(gap: 0.3em)

#let format-page-number(number) = numbering({{ "١" if localizer.digit_format.digits else "1" }}, number)
#let running-text = text.with(size: {{ 13 if is_slide else catalog["language.size"] - 2.5 }}pt, fill: muted)
#let document-title = {{ text(document.title) }}
{% if "footer_count" not in chunk %}
#set page(header: context if here().page() > {{ 0 if "previous_section" in chunk else 1 }} {
  let page-number = here().page()
  let sections = query(heading.where(level: 1))
  let section = sections.filter(section => section.location().page() == page-number).at(0, default: none)
  if section == none { section = query(heading.where(level: 1).before(here())).at(-1, default: none) }
  running-text(grid(
    columns: (3fr, 2fr), column-gutter: 1em, align: (start + bottom, end + bottom),
    document-title, if section != none { section.body } else { {{ text(chunk.get("previous_section", ())) }} },
  ))
})
{% endif %}
{% if not chunk or "footer_count" in chunk %}
#set page(footer: context running-text({
  {% if document.code %}
  place(end, text(dir: ltr, font: "STIX Two Text", {{ document.code }}))
  {% endif %}
  let page = format-page-number(here().page())
  let pages = format-page-number(counter(std.page).final().first())
  align(center, {{ catalog["language.page"] }}.replace("{page}", page).replace("{pages}", pages))
}))
{% endif %}
