{# One question of a Moodle XML bank. Autoescaping turns its HTML into XML text. #}
{% macro field(name, part) %}
<{{ name }} format="html"><text>{{ part.html }}</text>
{%- for file, content in part.files.items() %}<file name="{{ file }}" path="/" encoding="base64">{{ content }}</file>{% endfor -%}
</{{ name }}>
{% endmacro %}
{% if category is defined %}
<question type="category"><category><text>$course$/top/{{ category }}</text></category></question>
{% else %}
<question type="cloze">
<name><text>{{ name }}</text></name>
{{ field("questiontext", question) }}{{ field("generalfeedback", feedback) }}<penalty>0</penalty>
<hidden>0</hidden>
</question>
{% endif %}
