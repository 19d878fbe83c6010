// The facts that one `know` used, as a path, and the stated ones behind those that were inferred.

import {h, svg} from './dom.js';
import {clip} from './format.js';
import {highlighted} from './highlight.js';
import {diagram, layOut} from './layout.js';

const isLiteral = term => /^["\d+-]|^(true|false)$/.test(term);
const stated = fact => fact.because?.flatMap(stated) ?? [fact];
const verb = p => p === 'rdf:type' ? 'a' : p;
const words = ({s, p, o}) => `${s} ${verb(p)} ${o}`;

/** A label leaves out the prefix or the namespace; its tooltip has the whole term. */
const short = term => clip(isLiteral(term) ? term : term.replace(/>$/, '').split(/[:/#]/).at(-1) || term, 24);

const isAboutProperty = ({p, o}) => /^(rdfs:subPropertyOf|owl:(inverseOf|equivalentProperty))$/.test(p) || p === 'rdf:type' && /^owl:\w+Property$/.test(o);

/** stepsOf gives a fact's stated links. One link under another name stays as the rule read it, so that the path runs one way. */
function stepsOf(fact) {
  const links = stated(fact).filter(reason => !isAboutProperty(reason));
  return !fact.because || links.length < 2 ? [fact] : links;
}

function path(facts) {
  const nodes = new Map(), edges = [];
  const node = term => nodes.get(term) ?? nodes.set(term, {term, lines: [short(term)]}).get(term);
  for (const fact of new Map(facts.flatMap(stepsOf).map(f => [words(f), f])).values()) {
    // A term's values go inside its box: the path is about the links.
    if (isLiteral(fact.o)) node(fact.s).lines.push(`${short(verb(fact.p))} ${short(fact.o)}`);
    else edges.push({from: node(fact.s), to: node(fact.o), fact});
  }
  for (const n of nodes.values()) Object.assign(n, {width: 20 + 7.5 * Math.max(...n.lines.map(line => line.length)), height: 14 + 15 * n.lines.length});
  const drawn = [...nodes.values()];
  const size = layOut(drawn, edges, {gapX: 16 + 6 * Math.max(6, ...edges.map(edge => short(verb(edge.fact.p)).length)), gapY: 22});
  return diagram(size, 'The facts',
    edges.map(edge => [svg(edge.fact.because ? 'path.edge.dashed' : 'path.edge', {d: edge.d}),
      svg('text.verb', {x: edge.label.x, y: edge.label.y - 6}, svg('title', words(edge.fact)), short(verb(edge.fact.p)))]),
    drawn.map(n => svg('g.node.term', {transform: `translate(${n.x},${n.y - n.height / 2})`}, svg('title', n.term),
      svg('rect', {width: n.width, height: n.height, rx: 7}),
      n.lines.map((line, i) => svg(i ? 'text.detail' : 'text.name', {x: n.width / 2, y: 19 + 15 * i}, line)))));
}

export function facts({clause, facts = []}) {
  return h('div.facts',
    h('code', highlighted(clause)),
    facts.length ? h('div.scrolls', path(facts)) : h('p.muted', clause.startsWith('not') ? 'The graph had no solution.' : 'It holds without any fact.'),
    facts.filter(fact => fact.because).map(fact => h('details.small',
      h('summary', h('span.muted', 'Inferred '), h('code', words(fact))),
      h('ul', stated(fact).map(reason => h('li', h('code', words(reason))))))));
}
