//! Which file depends on which, and PageRank over that.

use std::collections::BTreeMap;

use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::facts::Facts;
use crate::imports::{Manifests, Resolver, Style};
use crate::language::LANGUAGES;
use crate::outline::Kind;
use crate::path;
use crate::query::is_compound;
use crate::terms::{self, Term};

/// A name that more files define, such as `new`, identifies none of them.
const MAX_DEFINERS: usize = 64;
/// The same, for files that are neither imported nor in the same folder.
const MAX_DISTANT_DEFINERS: usize = 3;
const ROUNDS: usize = 20;

/// What is learned by looking at all files together. It is cached until one of them changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies {
    /// The user, the used and the weight.
    edges: Vec<(u32, u32, f32)>,
    /// For each file and each of its symbols, how many other files use it.
    pub users: Vec<Vec<u8>>,
}

/// Which way edges point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    ToUsed,
    ToUsers,
    Both,
}

struct Definer {
    file: usize,
    symbol: usize,
    /// Types, and names of several words, are likely to be meant even with no import to say so.
    is_type: bool,
    is_compound: bool,
}

impl Dependencies {
    /// `files` are sorted by path.
    pub fn find(files: &[Facts<'_>], manifests: &Manifests) -> Self {
        let paths: Vec<_> = files.iter().map(|file| file.path).collect();
        let language = |file: usize| &LANGUAGES[files[file].language.unwrap_or_default()];
        let resolver = Resolver::new(&paths, manifests);
        let (definers, users) = definers(files);
        let mut found = Self { edges: Vec::new(), users };
        for (from, file) in files.iter().enumerate() {
            let (links, folder) = (file.links(), path::folder(file.path));
            let is_kin = |to: usize| language(to).family == language(from).family;
            let must_import = !matches!(language(from).imports, Style::Qualified | Style::Path);
            let mut weights: BTreeMap<usize, f32> = BTreeMap::new();
            for import in links.imports {
                let targets = resolver.resolve(language(from).imports, file.path, import);
                for to in targets.iter().filter(|to| is_kin(**to)) {
                    *weights.entry(*to).or_default() += 1.0 / targets.len() as f32;
                }
            }
            let imported: Vec<_> = weights.keys().copied().collect();
            for all in links.references.iter().filter_map(|name| definers.get(name)) {
                if all.len() > MAX_DEFINERS || all.iter().any(|definer| definer.file == from) {
                    continue;
                }
                // The product does not use its tests, whatever names they share.
                let possible = all.iter().filter(|definer| {
                    is_kin(definer.file)
                        && (file.role.ranks_last() || !files[definer.file].role.ranks_last())
                });
                let those = |keep: &dyn Fn(&Definer) -> bool| {
                    let kept: Vec<_> = possible.clone().filter(|definer| keep(definer)).collect();
                    (!kept.is_empty()).then_some(kept)
                };
                let is_rare = all.len() <= MAX_DISTANT_DEFINERS;
                let is_distinct = |one: &Definer| one.is_compound || one.is_type && !must_import;
                let is_imported = |one: &Definer| imported.binary_search(&one.file).is_ok();
                let is_beside = |one: &Definer| path::folder(paths[one.file]) == folder;
                // A C header only declares what another file defines.
                let is_linked = language(from).family == "c" && is_rare;
                let meant = those(&|one| is_imported(one) || is_linked && one.is_compound)
                    .or_else(|| those(&|one| (one.is_compound || one.is_type) && is_beside(one)))
                    .or_else(|| those(&|one| is_distinct(one) && is_rare))
                    .unwrap_or_default();
                for definer in &meant {
                    *weights.entry(definer.file).or_default() += 1.0 / meant.len() as f32;
                    let users = &mut found.users[definer.file][definer.symbol];
                    *users = users.saturating_add(1);
                }
            }
            weights.remove(&from);
            let edges = weights.into_iter().map(|(to, sum)| (from as u32, to as u32, sum.sqrt()));
            found.edges.extend(edges);
        }
        found
    }

    /// A node for each file, and edges between those that `keep` accepts.
    pub fn graph(&self, flow: Flow, keep: impl Fn(usize) -> bool) -> DiGraph<(), f32> {
        let mut graph = DiGraph::with_capacity(self.users.len(), self.edges.len());
        for _ in &self.users {
            graph.add_node(());
        }
        for &(user, used, weight) in &self.edges {
            if keep(user as usize) && keep(used as usize) {
                if flow != Flow::ToUsers {
                    graph.add_edge(user.into(), used.into(), weight);
                }
                if flow != Flow::ToUsed {
                    graph.add_edge(used.into(), user.into(), weight);
                }
            }
        }
        graph
    }
}

fn definers(files: &[Facts<'_>]) -> (FxHashMap<Term, Vec<Definer>>, Vec<Vec<u8>>) {
    let mut definers: FxHashMap<Term, Vec<Definer>> = FxHashMap::default();
    let mut users = Vec::with_capacity(files.len());
    for (file, facts) in files.iter().enumerate() {
        let symbols = facts.symbols();
        for (symbol, one) in symbols.iter().enumerate().filter(|(_, one)| one.kind.defines()) {
            let all = definers.entry(terms::exact(one.name)).or_default();
            if all.last().is_none_or(|last| last.file != file) {
                let (is_type, is_compound) = (one.kind == Kind::Type, is_compound(one.name));
                all.push(Definer { file, symbol, is_type, is_compound });
            }
        }
        users.push(vec![0; symbols.len()]);
    }
    (definers, users)
}

/// Weighted PageRank that restarts in proportion to `seeds`. The ranks add up to one, or are all
/// zero if the seeds are. petgraph's own takes neither weights nor seeds, and is quadratic.
pub fn page_rank(graph: &DiGraph<(), f32>, seeds: &[f32], damping: f32) -> Vec<f32> {
    let total: f32 = seeds.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let mut outgoing = vec![0.0; seeds.len()];
    for edge in graph.raw_edges() {
        outgoing[edge.source().index()] += edge.weight;
    }
    let mut ranks: Vec<_> = seeds.iter().map(|seed| seed / total).collect();
    for _ in 0..ROUNDS {
        let shares = ranks.iter().zip(&outgoing).map(|(rank, out)| damping * rank / out);
        let shares: Vec<_> = shares.collect();
        ranks.fill(0.0);
        for edge in graph.raw_edges() {
            ranks[edge.target().index()] += shares[edge.source().index()] * edge.weight;
        }
        let restart = 1.0 - ranks.iter().sum::<f32>();
        ranks.iter_mut().zip(seeds).for_each(|(rank, seed)| *rank += restart * (seed / total));
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rank_flows_from_the_seeds_along_the_weights() {
        let graph = DiGraph::from_edges([(0, 1, 3.0), (0, 2, 1.0), (3, 0, 1.0)]);
        let ranks = page_rank(&graph, &[5.0, 0.0, 0.0, 0.0], 0.5);
        for (rank, exact) in ranks.iter().zip([2.0 / 3.0, 0.25, 1.0 / 12.0, 0.0]) {
            assert!((rank - exact).abs() < 1e-4, "{ranks:?}");
        }
        assert_eq!(page_rank(&graph, &[0.0; 4], 0.5), [0.0; 4]);
    }
}
