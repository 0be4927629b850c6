"""Markdown as GitHub's own parser reads it."""

from html.parser import HTMLParser

import cmarkgfm


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.comments, self._open = [], [], []
        self.prose = ""  # where GitHub would find mentions, references and links
        self.code = ""
        unsafe = cmarkgfm.Options.CMARK_OPT_UNSAFE  # keeps HTML, as GitHub does
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, unsafe))
        assert self._open == []

    def handle_starttag(self, tag, _attributes):
        self.tags.append(tag)
        self._open.append(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_comment(self, text):
        self.comments.append(text)

    def handle_data(self, text):
        if "code" in self._open:
            self.code += text
        else:
            self.prose += text
