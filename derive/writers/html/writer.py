"""Write documents and parts of documents as HTML."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Document, RichText
from derive.document.style import Digits
from derive.writers.html.environment import embed_fonts, render_template
from derive.writers.html.view_builder import ViewBuilder, create_picture_url
from derive.writers.html.views import DocumentView, VoiceView


def build_document_view(document: Document, voice: VoiceView) -> DocumentView:
    blocks = ViewBuilder(document.blocks, voice).build_views()
    logo = create_picture_url(document.logo) if document.logo else None
    return DocumentView(
        voice.render_text(document.title), voice.render_text(document.subtitle), blocks, logo, document.code
    )


def render_inline(text: RichText, localizer: Localizer) -> Markup:
    return VoiceView(localizer).render_text(text)


def render_fragment(blocks: Sequence[Block], localizer: Localizer) -> Markup:
    """Render `blocks` in a `div` that has their language and direction. They need `render_stylesheet`."""
    voice = VoiceView(localizer)
    views = ViewBuilder(blocks, voice).build_views()
    return Markup(render_template("fragment.html", localizer.style, views=views, voice=voice))


def render_stylesheet(localizer: Localizer, for_screen: bool = True, embeds_fonts: bool = False) -> str:
    """Render the CSS. Without `embeds_fonts` it names each font by a relative URL that `Style.find_asset` resolves."""
    footer = re.split(r"\{(page|pages)\}", localizer.catalog["language.page"])
    counter = localizer.catalog["language.counter"] if localizer.style.digits is Digits.ARABIC else "decimal"
    context = {"voice": VoiceView(localizer), "footer": footer, "counter": counter, "for_screen": for_screen}
    # base.css is separate so that formulas stay correct under a user's own style.css.
    css = "\n".join(render_template(name, localizer.style, **context) for name in ("base.css", "style.css"))
    return embed_fonts(css, None, localizer.style) if embeds_fonts else css


def _render_standalone_page(view: DocumentView, voice: VoiceView) -> str:
    page = render_template("page.html", voice.style, document=view, voice=voice)
    css = embed_fonts(render_stylesheet(voice.localizer), page, voice.style)
    return page.replace("</head>", f"<style>{css}</style></head>", 1)


def render_notebook_frame(document: Document, localizer: Localizer) -> str:
    """Render `document` in an `iframe`, so that its styles and the notebook's do not affect each other."""
    voice = VoiceView(localizer)
    view = build_document_view(document, voice)
    return render_template("frame.html", localizer.style, document=view, page=_render_standalone_page(view, voice))


def write_document(document: Document, localizer: Localizer) -> bytes:
    """Write one HTML file that contains its styles and fonts."""
    voice = VoiceView(localizer)
    return _render_standalone_page(build_document_view(document, voice), voice).encode()
