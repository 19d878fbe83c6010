// The facts that one `know` used: the stated ones as a path, and what was inferred from them.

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

function path(facts) {
  const nodes = new Map(), edges = [];
  const node = term => nodes.get(term) ?? nodes.set(term, {term, lines: [short(term)]}).get(term);
  for (const fact of new Map(facts.flatMap(stated).map(f => [words(f), f])).values()) {
    // What a term is, and its values, go inside its box: the path is about the links.
    if (isLiteral(fact.o) || fact.p === 'rdf:type' && fact.o.startsWith('owl:')) node(fact.s).lines.push(`${short(verb(fact.p))} ${short(fact.o)}`);
    else edges.push({from: node(fact.s), to: node(fact.o), fact});
  }
  for (const n of nodes.values()) Object.assign(n, {width: 20 + 7.5 * Math.max(...n.lines.map(line => line.length)), height: 14 + 15 * n.lines.length});
  // That a property is transitive is no step of the path.
  const drawn = [...nodes.values()].filter(n => !edges.some(edge => edge.fact.p === n.term));
  const links = edges.filter(edge => drawn.includes(edge.from) && drawn.includes(edge.to));
  const size = layOut(drawn, links, {gapX: 16 + 6 * Math.max(6, ...links.map(edge => short(verb(edge.fact.p)).length)), gapY: 22});
  return diagram(size, 'The stated facts',
    links.map(edge => [svg('path.edge', {d: edge.d}), svg('text.verb', {x: edge.label.x, y: edge.label.y - 6}, svg('title', words(edge.fact)), short(verb(edge.fact.p)))]),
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
