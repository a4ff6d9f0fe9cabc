"""Answers of spex, lxml and the naive evaluator in one form that can be compared.

A node becomes its kind, its name as written and its string value.
"""

import gzip

from lxml import etree

from ..oracle import XML_URI


def plain(answer):
    """An answer of spex or of the naive evaluator."""
    if isinstance(answer, list):
        return [(node.kind, node.name, node.value) for node in answer]
    return answer


def read_tree(path):
    """lxml's tree of a file, with the entities and defaults of its DTD where that is local."""
    xml = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    local = b'"https://dtd.' not in xml[:500]
    parser = etree.XMLParser(load_dtd=local, attribute_defaults=local, resolve_entities=True)
    return etree.fromstring(xml, parser, base_url=str(path)).getroottree()


def from_lxml(tree, query, namespaces=None):
    answer = tree.xpath(query, namespaces=namespaces)
    return [_lxml_node(node) for node in answer] if isinstance(answer, list) else answer


def _lxml_node(node):
    if isinstance(node, str):
        if not node.is_attribute:
            return ("text", "", str(node))
        name = etree.QName(node.attrname)
        prefixes = {uri: f"{prefix}:" for prefix, uri in node.getparent().nsmap.items() if prefix}
        prefixes |= {XML_URI: "xml:", None: ""}
        return ("attribute", prefixes[name.namespace] + name.localname, str(node))
    if node.tag is etree.Comment:
        return ("comment", "", node.text)
    if node.tag is etree.ProcessingInstruction:
        return ("processing-instruction", node.target, node.text)
    prefix = f"{node.prefix}:" if node.prefix else ""
    text = etree.tostring(node, method="text", encoding="unicode", with_tail=False)
    return ("element", prefix + etree.QName(node).localname, text)
