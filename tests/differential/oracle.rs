//! The right answers, from the whole graph of the reference and the definitions of the properties.

use crate::program::{CLAIMS, Claim, Memory, Outcome, Pattern, Program};
use crate::reference::{Label, SPURIOUS, State};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use riffle::{Fairness, Trace, Verdict};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Larger programs are left out, and not counted.
const MOST_STATES: usize = 2000;

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    label: Label,
}

pub struct Oracle<'a> {
    program: &'a Program,
    pub states: Vec<State>,
    edges: Vec<Vec<Edge>>,
    /// The edges that lie on some cycle without a spurious wake-up.
    cyclic: Vec<Edge>,
}

/// One way in which an endless run can violate a property.
#[derive(Clone, Copy)]
enum Harm<'a> {
    GoesOn,
    Starves(usize),
    Stays(&'a Pattern),
}

/// The edges inside each strongly connected component that has any.
fn components(edges: impl Iterator<Item = Edge>) -> Vec<Vec<Edge>> {
    let edges: Vec<Edge> = edges.collect();
    let graph =
        DiGraph::<(), ()>::from_edges(edges.iter().map(|it| (it.from as u32, it.to as u32)));
    let mut component_of = vec![0; graph.node_count()];
    let mut inside = Vec::new();
    for nodes in kosaraju_scc(&graph) {
        nodes.iter().for_each(|node| component_of[node.index()] = inside.len());
        inside.push(Vec::new());
    }
    for edge in edges.into_iter().filter(|it| component_of[it.from] == component_of[it.to]) {
        inside[component_of[edge.from]].push(edge);
    }
    inside.retain(|edges| !edges.is_empty());
    inside
}

impl<'a> Oracle<'a> {
    pub fn new(program: &'a Program) -> Option<Self> {
        let mut states = vec![State::first(program)];
        let mut numbers = FxHashMap::from_iter([(states[0].clone(), 0)]);
        let mut edges: Vec<Vec<Edge>> = Vec::new();
        while edges.len() < states.len() {
            let from = edges.len();
            let moves = states[from].moves(program).into_iter().map(|(label, next)| {
                let to = *numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    states.len() - 1
                });
                Edge { from, to, label }
            });
            edges.push(moves.collect());
            if states.len() > MOST_STATES {
                return None;
            }
        }
        let real = edges.iter().flatten().copied().filter(|edge| edge.label.op != SPURIOUS);
        Some(Self { program, states, cyclic: components(real).concat(), edges })
    }

    pub fn outcomes(&self) -> BTreeSet<Outcome> {
        self.states.iter().filter(|state| state.is_finished()).map(State::outcome).collect()
    }

    pub fn memories(&self) -> BTreeSet<Memory> {
        self.states.iter().filter(|state| !state.has_failed()).map(|state| state.memory).collect()
    }

    fn processes(&self) -> std::ops::Range<usize> {
        0..self.program.processes.len()
    }

    fn claim(&self, property: &str) -> Option<&'a (Claim, Pattern)> {
        self.program.claims.get(CLAIMS.iter().position(|&name| name == property)?)
    }

    fn is_enabled(&self, state: usize, process: usize) -> bool {
        self.edges[state].iter().any(|it| it.label.process == process && it.label.op != SPURIOUS)
    }

    /// Whether a run that stops at this state violates the property.
    fn is_bad(&self, at: usize, property: &str) -> bool {
        let state = &self.states[at];
        if state.has_failed() {
            return state.failures().any(|failed| failed == property);
        }
        let is_deadlock =
            || !state.is_finished() && !self.processes().any(|it| self.is_enabled(at, it));
        match self.claim(property) {
            Some((Claim::Never, pattern)) => state.matches(pattern),
            Some((Claim::NeverAtEnd, pattern)) => state.is_finished() && state.matches(pattern),
            Some((Claim::NotForever, pattern)) => is_deadlock() && state.matches(pattern),
            Some((Claim::Reachable, _)) => false,
            None => ["no-deadlock", "no-starvation", "ends"].contains(&property) && is_deadlock(),
        }
    }

    fn harms(&self, property: &str) -> Vec<Harm<'a>> {
        match (property, self.claim(property)) {
            ("ends", _) => vec![Harm::GoesOn],
            ("no-starvation", _) => self.processes().map(Harm::Starves).collect(),
            (_, Some((Claim::NotForever, pattern))) => vec![Harm::Stays(pattern)],
            _ => Vec::new(),
        }
    }

    fn keeps_up(&self, harm: Harm<'_>, edge: &Edge) -> bool {
        let (state, label) = (&self.states[edge.from], edge.label);
        match harm {
            Harm::GoesOn => true,
            Harm::Starves(it) => !(state.is_done(it) || label.process == it && label.progress),
            Harm::Stays(pattern) => state.matches(pattern),
        }
    }

    /// Whether a run is fair that takes just these edges again and again.
    fn is_fair(&self, edges: &[Edge], fairness: Fairness) -> bool {
        self.processes().all(|process| {
            let mut chances = edges.iter().map(|edge| self.is_enabled(edge.from, process));
            let is_owed = match fairness {
                Fairness::None => false,
                Fairness::Weak => {
                    chances.all(|is_enabled| is_enabled)
                        || edges.iter().any(|edge| edge.label.owes >> process & 1 == 1)
                }
                Fairness::Strong => chances.any(|is_enabled| is_enabled),
            };
            !is_owed || edges.iter().any(|edge| edge.label.process == process)
        })
    }

    /// Every set of processes is tried as those that are never again owed a move. Whole components
    /// then decide.
    fn has_fair_cycle(&self, harm: Harm<'_>, fairness: Fairness) -> bool {
        let sets = if fairness == Fairness::None { 1 } else { 1 << self.processes().len() };
        (0..sets).any(|shut_out: usize| {
            let is_allowed = |edge: &Edge| {
                let is_owed = |it| match fairness {
                    Fairness::Strong => self.is_enabled(edge.from, it),
                    _ => edge.label.owes >> it & 1 == 1,
                };
                let breaks_out = |it| shut_out >> it & 1 == 1 && is_owed(it);
                self.keeps_up(harm, edge) && !self.processes().any(breaks_out)
            };
            let parts = components(self.cyclic.iter().copied().filter(is_allowed));
            parts.iter().any(|edges| self.is_fair(edges, fairness))
        })
    }

    pub fn verdict(&self, property: &str, fairness: Fairness) -> Verdict {
        let is_cut_short = self.states.iter().any(State::has_failed);
        if let Some((Claim::Reachable, pattern)) = self.claim(property) {
            return match self.states.iter().any(|it| !it.has_failed() && it.matches(pattern)) {
                true => Verdict::Holds,
                false if is_cut_short => Verdict::Incomplete,
                false => Verdict::Violated,
            };
        }
        if (0..self.states.len()).any(|state| self.is_bad(state, property))
            || self.harms(property).into_iter().any(|harm| self.has_fair_cycle(harm, fairness))
        {
            Verdict::Violated
        } else if is_cut_short {
            Verdict::Incomplete
        } else {
            Verdict::Holds
        }
    }

    pub fn needs_counterexample(&self, property: &str) -> bool {
        !matches!(self.claim(property), Some((Claim::Reachable, _)))
    }

    fn walk(&self, mut at: usize, trace: &Trace, events: std::ops::Range<usize>) -> Vec<Edge> {
        let take = |event: &riffle::Event| {
            let told = (event.process.parse().unwrap(), &*event.op, event.choice.unwrap_or(0));
            let is_told =
                |it: &&Edge| (it.label.process, it.label.op, it.label.choice as u32) == told;
            let edge = self.edges[at].iter().find(is_told);
            let edge = *edge.unwrap_or_else(|| panic!("{told:?} is impossible in\n{trace}"));
            at = edge.to;
            edge
        };
        trace.events()[events].iter().map(take).collect()
    }

    /// Panics unless the trace is a run of the program that violates what it says it does.
    /// Gives the state at its end, or at the start of its cycle.
    pub fn confirm(&self, trace: &Trace, fairness: Fairness) -> &State {
        let length = trace.events().len();
        let stem = self.walk(0, trace, 0..trace.cycle_start().unwrap_or(length));
        let end = stem.last().map_or(0, |edge| edge.to);
        match (trace.violates(), trace.cycle_start()) {
            (None, _) => {}
            (Some(property), None) => assert!(self.is_bad(end, property), "harmless:\n{trace}"),
            (Some(property), Some(start)) => {
                // A register that no longer matters may take some laps to come round.
                let (mut laps, mut at) = (Vec::<Vec<Edge>>::new(), end);
                while laps.iter().all(|lap| lap[0].from != at) {
                    laps.push(self.walk(at, trace, start..length));
                    at = laps[laps.len() - 1].last().expect("a cycle has a move").to;
                }
                let cycle: Vec<Edge> =
                    laps.into_iter().skip_while(|lap| lap[0].from != at).flatten().collect();
                let is_kept_up = |harm| cycle.iter().all(|edge| self.keeps_up(harm, edge));
                assert!(cycle.iter().all(|it| it.label.op != SPURIOUS), "spurious:\n{trace}");
                assert!(self.is_fair(&cycle, fairness), "unfair:\n{trace}");
                assert!(self.harms(property).into_iter().any(is_kept_up), "harmless:\n{trace}");
            }
        }
        &self.states[end]
    }
}
