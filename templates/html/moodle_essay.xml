{# A question that the instructor marks by hand. #}
{% macro field(tag, part) %}
<{{ tag }} format="html"><text>{{ part.html }}</text>
{%- for file, content in part.files.items() %}<file name="{{ file }}" path="/" encoding="base64">{{ content }}</file>{% endfor -%}
</{{ tag }}>
{% endmacro %}
<question type="essay">
<name><text>{{ name }}</text></name>
{{ field("questiontext", question) }}{{ field("graderinfo", grader_info) }}<defaultgrade>{{ "%g" % marks }}</defaultgrade>
<penalty>0</penalty>
<hidden>0</hidden>
<responseformat>editor</responseformat>
<responserequired>1</responserequired>
<responsefieldlines>15</responsefieldlines>
<attachments>0</attachments>
</question>
