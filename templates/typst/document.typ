<# Every printed value becomes a Typst literal. text() and math() print rich text and formulas. #>
{% set is_slide = localizer.style.paper == "slide" %}
{% import "typst/blocks.typ" as blocks with context %}
{% include "typst/theme.typ" %}
{{ custom_source }}
{% include "typst/components.typ" %}

<# A long document is compiled in chunks, and its footers as a further document. #>
{% if "footer_count" in chunk %}
#set page(background: none, foreground: none, header: none, fill: none)
#for _ in range({{ chunk.footer_count }}) { page[] }
{% elif "previous_section" not in chunk %}
#title-block({{ text(document.title) }}, {{ text(document.subtitle) }}, {% if document.logo %}{{ blocks.picture(document.logo, 130, 38) }}{% else %}none{% endif %})
{% endif %}
{% for block in (insert_slide_breaks(document.blocks) if is_slide else document.blocks) %}
#{{ blocks.render(block, 490, false) }}
{% endfor %}
