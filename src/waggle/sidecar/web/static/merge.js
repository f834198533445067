// Makes the document match fresh HTML while keeping its nodes, and with them focus, scroll, typing and open folds.
// An element with an id is only ever matched with the same id, so a button never comes to mean something else.

export function merge(target, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  mergeChildren(target, template.content);
}

const keyOf = (node) => node.getAttribute?.("id") ?? null;

function mergeChildren(parent, freshParent) {
  const wanted = [...freshParent.childNodes];
  const wantedKeys = new Set(wanted.map(keyOf));
  const keyed = new Map();
  for (const node of [...parent.childNodes].filter(keyOf)) {
    if (wantedKeys.has(keyOf(node))) keyed.set(keyOf(node), node);
    else node.remove();
  }
  let cursor = parent.firstChild;
  for (const fresh of wanted) {
    const kept = keyOf(fresh) ? keyed.get(keyOf(fresh)) : isAlike(cursor, fresh) ? cursor : null;
    // Moving an element would blur it, so what stands before it goes instead.
    while (kept && cursor && cursor !== kept) cursor = drop(cursor);
    if (kept && kept === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(kept ?? fresh, cursor);
    if (kept) mergeNode(kept, fresh);
    keyed.delete(keyOf(fresh));
  }
  while (cursor) cursor = drop(cursor);
}

const isAlike = (node, fresh) => node?.nodeName === fresh.nodeName && !keyOf(node);

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function mergeNode(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  if (!fresh.hasAttribute("data-part")) mergeChildren(node, fresh);
}
