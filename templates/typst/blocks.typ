<# A macro for each node of the document tree. Each prints one Typst expression.
   `width` is the available width in points, and `is_nested` is true inside a container. #>
{% set state = namespace(heading_level=5 if "previous_section" in chunk else 0) %}

{% macro heading(node) %}
{% set state.heading_level = [node.level - 1, state.heading_level + 1] | min %}<# PDF/UA allows no skipped level #>
section({{ [state.heading_level, 1] | max }}, {{ text(node.text) }})
{%- endmacro %}

{% macro paragraph(node) %}
{% if node.direction %}text(dir: {% if node.direction == "rtl" %}rtl{% else %}ltr{% endif %}, {% endif %}
{% if node.style == "lead" %}lead{% elif node.style == "note" %}note{% else %}par{% endif %}({{ text(node.text) }})
{%- if node.direction %}){% endif %}
{% endmacro %}

{% macro display_math(node, width) %}
display-math(({% for line in wrap_formula(parse_math(node.latex), width / 11) %}{{ math(line) }}, {% endfor %}))
{%- endmacro %}

{% macro table(node, width) %}
{% set shrink = [1, width / (node.width or 1)] | min %}
data-table(({% for column_width in node.column_widths %}{{ column_width * shrink }}, {% endfor %}), {{ node.style }}, {% if node.is_mirrored %}text-direction{% else %}ltr{% endif %}, {{ node.body_rows | length > (8 if is_slide else 12) or node.style == "prose" }}, {{ is_closing_table(node, document.blocks) }}, {{ text(node.caption) }}, {{ node.header_rows | length }}, {{ has_single_line_rows(node) }},
{% if node.header_rows %}
  table.header(
  {% for row in node.header_rows[:-1] %}
    {%+ for cell in row %}group-cell({{ cell.column_span }}, {{ text(cell.content) }}), {% endfor +%}
  {% endfor %}
    {{ printer.print_cells(node.header_rows[-1]) }}
  ),
{% endif %}
{% for row in node.body_rows %}
  {{ printer.print_cells(row) }}
{% endfor %}
)
{%- endmacro %}

{% macro step(node, width) %}
{% set layout = steps.arrange_on_slide(node, width) if is_slide else steps.arrange_on_page(node, width) %}
step({{ layout.scale }}, {{ layout.label_width }}, {{ layout.height > 12 }}, {% if node.title %}step-title({{ text(node.title) }}) + {% endif %}{{ text(node.given) }},
{% for group, equations, height, has_stacked_scripts in layout.groups %}
  {% if group.remark %}
  {%+ if equations or not loop.last %}leading-remark{% else %}step-remark{% endif %}({{ text(group.remark) }}),
  {% endif %}
  {% if group.label or equations %}
  step-label({{ text(group.label) }}), step-lines({{ layout.scale }}, {{ height > 10 }}, {{ 0.64 if has_stacked_scripts else 0.42 }}em, (
  {% for lines, equation_height in equations %}
   ({{ equation_height > 10 }}, (
    {% for line in lines %}
    {{ printer.print_line(line, layout.left_width) }},
    {% endfor %}
   )),
  {% endfor %}
  )),
  {% endif %}
{% endfor %}
)
{%- endmacro %}

{% macro definitions(node, width) %}
definitions({{ node.style }},
{% for term, description in node.entries %}
  term({{ text(term) }}),
  {% if node.style == "formulas" and description | length == 1 and description[0] | node_type == "Math" %}
  formula-lines(({% for line in wrap_formula(parse_math(description[0].latex), (width - 131) / 11) %}{{ math(line) }}, {% endfor %})),
  {% else %}
  {{ text(description) }},
  {% endif %}
{% endfor %}
)
{%- endmacro %}

{% macro paths(node) %}
<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {{ node.width }} {{ node.height }}' fill-rule='evenodd' stroke-linejoin='round'>
{%- for shape in node.shapes if shape | node_type == "PathShape" %}
<path d={{ shape.data }} fill={{ shape.fill or "none" }} stroke={{ shape.stroke or "none" }} stroke-width='{{ shape.stroke_width }}'{% if shape.dash %} stroke-dasharray='{% for length in shape.dash %}{{ length }} {% endfor %}'{% endif %}/>
{%- endfor %}</svg>
{%- endmacro %}

{% macro figure(node, width, is_nested) %}
{% set zoom = [width / node.width, (190 if is_slide else 640) / node.height, 1.4 if is_slide and not is_nested else 1] | min %}
drawing({{ node.width }}, {{ node.height }}, {{ zoom }}, {{ node.description or node.name }}, {{ text(node.caption) }}, {{ paths(node) | string_literal }}, (
{% for label in node.shapes if label | node_type == "MathLabel" %}
  {{ printer.print_label(label) }},
{% endfor %}
{% for label in node.labels %}
  ({{ label.anchor_x }}, {{ label.y }}, {{ label.anchor.alignment | safe }}, figure-text({{ text(label.text) }})),
{% endfor %}
))
{%- endmacro %}

{% macro picture(node, max_width, max_height) %}
picture({{ node.data | bytes_literal }}, {{ node.description or document.title | plain_text or "…" }}, {{ [node.max_width, max_width] | min }}, {{ [node.max_height, max_height] | min }})
{%- endmacro %}

<# A block continues on the next page. The last 3 cm are spacing, which does not, so they never make an empty page. #>
{% macro writing_space(node) %}
({% if node.height > 86 %}block(height: {{ node.height - 86 }}pt, below: 0pt) + {% endif %}v({{ [node.height, 86] | min }}pt))
{%- endmacro %}

{% macro children(node, width, is_nested=true) %}
{
{% if node.title %}
panel-title({{ text(node.title) }})
{% endif %}
{% for block in node.blocks %}
{{ render(block, width, is_nested) }}
{% endfor %}
}
{%- endmacro %}

{% macro panel(node, width, is_nested) %}
{% if node.style in ("row", "frames") %}
{
  {% if node.title %}
panel-title({{ text(node.title) }})
  {% endif %}
  {% for row in arrange_side_by_side(node, width) %}
side-by-side({{ choose_alignment(node, row) }}, ({% for block, block_width in row %}{{ block_width }}, {% endfor %}),
    {% for block, block_width in row %}
  {{ render(block, block_width, true) }},
    {% endfor %}
)
  {% endfor %}
}
{%- elif node.style == "compact" %}
compact({{ children(node, width, is_nested) }})
{%- elif node.style == "keep" %}
keep-together({{ children(node, width) }})
{%- else %}
framed({{ node.style == "result" }}, {{ children(node, width - 18) }})
{%- endif %}
{% endmacro %}

{% macro render(node, width, is_nested) %}
{% set type = node | node_type %}
{% if type == "EquationBlock" %}{{ step(node, width) }}
{%- elif type == "Paragraph" %}{{ paragraph(node) }}
{%- elif type == "Heading" %}{{ heading(node) }}
{%- elif type == "DisplayMath" %}{{ display_math(node, width) }}
{%- elif type == "Table" %}{{ table(node, width) }}
{%- elif type == "DefinitionList" %}{{ definitions(node, width) }}
{%- elif type == "Figure" %}{{ figure(node, width, is_nested) }}
{%- elif type == "Picture" %}align(center, {{ picture(node, width, 200 if is_slide else 640) }})
{%- elif type == "Panel" %}{{ panel(node, width, is_nested) }}
{%- elif type == "WritingSpace" %}{{ writing_space(node) }}
{%- elif type == "PageBreak" %}{% if is_nested %}none{% else %}pagebreak(weak: true){% endif %}
{%- elif type == "TableOfContents" %}contents({{ text(node.title) }}{% for title, page in chunk.get("contents", ()) %}, ({{ text(title) }}, {{ page }}){% endfor %})
{%- endif %}
{% endmacro %}
