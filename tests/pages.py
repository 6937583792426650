"""Reading a marked page as a browser would."""

from html.parser import HTMLParser


class Page(HTMLParser):
    """Each character of the marked text, with the elements around it."""

    def __init__(self, html):
        super().__init__()
        self.open, self.characters, self.tags, self.ids, self.links = [], [], set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.open += [attributes.get("class", tag)] * (tag != "meta")
        self.ids += filter(None, [attributes.get("id")])
        self.links += filter(None, [attributes.get("href"), attributes.get("src")])

    def handle_endtag(self, _):
        self.open.pop()

    def handle_data(self, data):
        self.characters += [(c, set(self.open)) for c in data if "sage-text" in self.open]

    def text(self, inside="p"):
        return "".join(character for character, around in self.characters if inside in around)
