"""The data model of XPath 1.0 (section 5) as a plain tree, and its axes (section 2.2)."""

from xml.parsers import expat

XML_URI = "http://www.w3.org/XML/1998/namespace"


class Node:
    """`name` is as written, `value` is the string value, `order` the place in document order."""

    def __init__(self, kind, parent, order, name="", text="", uri=""):
        self.kind, self.parent, self.order = kind, parent, order
        self.name, self.text, self.uri = name, text, uri
        self.prefix, _, self.local = name.rpartition(":")
        self.children, self.attributes, self.namespaces = [], [], []

    @property
    def value(self):
        if self.kind in ("document", "element"):
            return "".join(node.text for node in self.descendants() if node.kind == "text")
        return self.text

    string_value = value  # the name by which `spex.plan.atomic` reads it

    @property
    def is_attached(self):
        """Attributes and namespace nodes have a parent, but are not its children."""
        return self.kind in ("attribute", "namespace")

    def descendants(self):
        found, pending = [], self.children[::-1]
        while pending:
            found.append(pending.pop())
            pending += found[-1].children[::-1]
        return found

    def ancestors(self):
        found, node = [], self.parent
        while node:
            found.append(node)
            node = node.parent
        return found

    def __repr__(self):
        return f"<{self.order}: {self.kind} {self.name or self.text!r}>"


class Document:
    def __init__(self, xml):
        self.xml = xml
        self.root = Node("document", None, 0)
        self.nodes = [self.root]
        self.ids = {}
        _Builder(self).parse(xml)

    def axis(self, axis, node):
        """The nodes on an axis, nearest first."""
        siblings = node.parent.children if node.parent and not node.is_attached else []
        match axis:
            case "self":
                return [node]
            case "child":
                return node.children
            case "attribute":
                return node.attributes
            case "namespace":
                return node.namespaces
            case "descendant":
                return node.descendants()
            case "descendant-or-self":
                return [node, *node.descendants()]
            case "parent":
                return node.ancestors()[:1]
            case "ancestor":
                return node.ancestors()
            case "ancestor-or-self":
                return [node, *node.ancestors()]
            case "following-sibling":
                return [other for other in siblings if other.order > node.order]
            case "preceding-sibling":
                return [other for other in reversed(siblings) if other.order < node.order]
            case "following":
                candidates, excluded = self.nodes[node.order + 1 :], set(node.descendants())
            case "preceding":
                candidates, excluded = reversed(self.nodes[: node.order]), set(node.ancestors())
        return [other for other in candidates if other not in excluded and not other.is_attached]

    def __repr__(self):
        return f"Document({self.xml!r})"


class _Builder:
    def __init__(self, document):
        self.document = document
        self.current = document.root
        self.attribute_types = {}
        self.in_dtd = False

    def parse(self, xml):
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE)
        parser.StartDoctypeDeclHandler = lambda *_: setattr(self, "in_dtd", True)
        parser.EndDoctypeDeclHandler = lambda: setattr(self, "in_dtd", False)
        parser.AttlistDeclHandler = self.declare_attribute
        parser.StartElementHandler = self.start
        parser.EndElementHandler = lambda _: setattr(self, "current", self.current.parent)
        parser.CharacterDataHandler = self.characters
        parser.CommentHandler = lambda text: self.leaf("comment", "", text)
        parser.ProcessingInstructionHandler = lambda target, text: self.leaf(
            "processing-instruction", target, text
        )
        parser.Parse(xml, True)

    def declare_attribute(self, element, name, kind, _default, _required):
        self.attribute_types.setdefault((element, name), kind)

    def add(self, siblings, kind, name="", text="", uri=""):
        node = Node(kind, self.current, len(self.document.nodes), name, text, uri)
        self.document.nodes.append(node)
        siblings.append(node)
        return node

    def start(self, name, attributes):
        scope = {"xml": XML_URI} | {node.name: node.text for node in self.current.namespaces}
        for key in [key for key in attributes if key.partition(":")[0] == "xmlns"]:
            prefix, uri = key.partition(":")[2], attributes.pop(key)
            if prefix != "xml":
                scope.pop(prefix, None)  # a new declaration moves to the end
                if uri:
                    scope[prefix] = uri
        uri = scope.get(name.rpartition(":")[0], "")
        element = self.current = self.add(self.current.children, "element", name, uri=uri)
        for prefix, uri in scope.items():
            self.add(element.namespaces, "namespace", prefix, uri)
        for key, value in attributes.items():
            uri = scope.get(key.partition(":")[0], "") if ":" in key else ""
            self.add(element.attributes, "attribute", key, value, uri)
            if key == "xml:id" or self.attribute_types.get((name, key)) == "ID":
                self.document.ids.setdefault(value.strip(" "), element)

    def characters(self, text):
        siblings = self.current.children
        if siblings and siblings[-1].kind == "text":
            siblings[-1].text += text
        elif text:
            self.add(siblings, "text", text=text)

    def leaf(self, kind, name, text):
        if not self.in_dtd:
            self.add(self.current.children, kind, name, text)
