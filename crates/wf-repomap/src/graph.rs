//! Which file depends on which, and PageRank over that.

use std::collections::BTreeMap;

use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wf_base::path;

use crate::facts::Facts;
use crate::imports::{Manifests, Resolver, Style};
use crate::language::{LANGUAGES, Language};
use crate::outline::Kind;
use crate::query::is_compound;
use crate::terms::{self, Term};

/// A name that more files define, such as `new`, identifies none of them.
const MAX_DEFINERS: usize = 64;
/// This lower limit is for files that are neither imported nor in the same folder.
const MAX_DISTANT_DEFINERS: usize = 3;
const PAGE_RANK_ROUNDS: usize = 20;

/// What is learned by looking at all files together. It is cached until one of them changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies {
    edges: Vec<Edge>,
    /// For each file and each of its symbols, how many other files use it.
    pub user_counts: Vec<Vec<u8>>,
}

/// One file's use of another. Both are indexes into the list of files.
#[derive(Serialize, Deserialize)]
struct Edge {
    user: u32,
    used: u32,
    weight: f32,
}

/// Which way edges point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    ToUsed,
    ToUsers,
    Both,
}

/// A file that defines some name.
struct Definer {
    file: usize,
    symbol: usize,
    is_type: bool,
    /// Whether the name has several words.
    is_compound: bool,
}

impl Dependencies {
    /// `files` are sorted by path.
    pub fn find(files: &[Facts<'_>], manifests: &Manifests) -> Self {
        let paths: Vec<_> = files.iter().map(|file| file.path).collect();
        let resolver = Resolver::new(&paths, manifests);
        let definers_by_name = definers_by_name(files);
        let mut user_counts: Vec<Vec<u8>> =
            files.iter().map(|file| vec![0; file.symbol_count]).collect();
        let mut edges = Vec::new();
        for (user, file) in files.iter().enumerate() {
            let links = file.links();
            let language = language_of(file);
            // Each import and each name has a weight of one, shared by the files that it may mean.
            let mut weights: BTreeMap<usize, f32> = BTreeMap::new();
            for import in links.imports {
                let targets = resolver.resolve(language.imports, file.path, import);
                for &target in &targets {
                    if language_of(&files[target]).family == language.family {
                        *weights.entry(target).or_default() += 1.0 / targets.len() as f32;
                    }
                }
            }
            let imported: Vec<usize> = weights.keys().copied().collect();
            for name in &links.references {
                let Some(definers) = definers_by_name.get(name) else { continue };
                let meant = meant_definers(files, user, &imported, definers);
                for definer in &meant {
                    *weights.entry(definer.file).or_default() += 1.0 / meant.len() as f32;
                    let count = &mut user_counts[definer.file][definer.symbol];
                    *count = count.saturating_add(1);
                }
            }
            weights.remove(&user);
            for (used, weight) in weights {
                edges.push(Edge { user: user as u32, used: used as u32, weight: weight.sqrt() });
            }
        }
        Self { edges, user_counts }
    }

    /// For each file, whether it uses one of `centre` or is used by one.
    pub fn neighbours(&self, centre: &[usize]) -> Vec<bool> {
        let mut is_central = vec![false; self.user_counts.len()];
        for &file in centre {
            is_central[file] = true;
        }
        let mut is_neighbour = vec![false; is_central.len()];
        for edge in &self.edges {
            is_neighbour[edge.user as usize] |= is_central[edge.used as usize];
            is_neighbour[edge.used as usize] |= is_central[edge.user as usize];
        }
        is_neighbour
    }

    /// Divides each file's share among those of its users that `keep` accepts, and returns what
    /// each file receives. So using a file that every test uses counts for little.
    pub fn spread_to_users(
        &self,
        shares: &[(usize, f32)],
        keep: impl Fn(usize) -> bool,
    ) -> Vec<f32> {
        let file_count = self.user_counts.len();
        let mut share_of = vec![0.0; file_count];
        for &(file, share) in shares {
            share_of[file] = share;
        }
        let mut edges = Vec::new();
        let mut total_weights = vec![0.0; file_count];
        for edge in &self.edges {
            if share_of[edge.used as usize] > 0.0 && keep(edge.user as usize) {
                total_weights[edge.used as usize] += edge.weight;
                edges.push(edge);
            }
        }
        let mut received = vec![0.0; file_count];
        for edge in edges {
            let used = edge.used as usize;
            received[edge.user as usize] += share_of[used] * edge.weight / total_weights[used];
        }
        received
    }

    /// A node for each file, and edges between those that `keep` accepts.
    pub fn graph(&self, flow: Flow, keep: impl Fn(usize) -> bool) -> DiGraph<(), f32> {
        let file_count = self.user_counts.len();
        let mut graph = DiGraph::with_capacity(file_count, self.edges.len());
        for _ in 0..file_count {
            graph.add_node(());
        }
        for &Edge { user, used, weight } in &self.edges {
            if !keep(user as usize) || !keep(used as usize) {
                continue;
            }
            if matches!(flow, Flow::ToUsed | Flow::Both) {
                graph.add_edge(user.into(), used.into(), weight);
            }
            if matches!(flow, Flow::ToUsers | Flow::Both) {
                graph.add_edge(used.into(), user.into(), weight);
            }
        }
        graph
    }
}

fn language_of(file: &Facts<'_>) -> &'static Language {
    &LANGUAGES[file.language.unwrap_or_default()]
}

/// A file that defines a name several times is listed once, with the first of those symbols.
fn definers_by_name(files: &[Facts<'_>]) -> FxHashMap<Term, Vec<Definer>> {
    let mut by_name: FxHashMap<Term, Vec<Definer>> = FxHashMap::default();
    for (file, facts) in files.iter().enumerate() {
        for (index, symbol) in facts.symbols().iter().enumerate() {
            if !symbol.kind.defines() {
                continue;
            }
            let definers = by_name.entry(terms::exact(symbol.name)).or_default();
            if definers.last().is_none_or(|last| last.file != file) {
                definers.push(Definer {
                    file,
                    symbol: index,
                    is_type: symbol.kind == Kind::Type,
                    is_compound: is_compound(symbol.name),
                });
            }
        }
    }
    by_name
}

/// Of the `definers` of a name, those that the file `user` probably means by it: the ones that it
/// imports, or else the ones in its folder, or else the ones anywhere. `imported` is sorted.
fn meant_definers<'a>(
    files: &[Facts<'_>],
    user: usize,
    imported: &[usize],
    definers: &'a [Definer],
) -> Vec<&'a Definer> {
    if definers.len() > MAX_DEFINERS || definers.iter().any(|definer| definer.file == user) {
        return Vec::new();
    }
    let user = &files[user];
    let user_folder = path::folder(user.path);
    let language = language_of(user);
    let is_rare = definers.len() <= MAX_DISTANT_DEFINERS;
    let types_need_no_import = matches!(language.imports, Style::Qualified | Style::Path);

    let mut from_imports = Vec::new();
    let mut from_same_folder = Vec::new();
    let mut from_anywhere = Vec::new();
    for definer in definers {
        let file = &files[definer.file];
        if language_of(file).family != language.family {
            continue;
        }
        // The product does not use its tests, whatever names they share.
        if file.role.ranks_last() && !user.role.ranks_last() {
            continue;
        }
        // A C file imports only a header, which declares what another file defines.
        let is_linked = language.family == "c" && is_rare && definer.is_compound;
        // Without an import, only a type or a name of several words is distinct enough to count.
        let is_distinct = definer.is_compound || definer.is_type;
        if is_linked || imported.binary_search(&definer.file).is_ok() {
            from_imports.push(definer);
        } else if is_distinct && path::folder(file.path) == user_folder {
            from_same_folder.push(definer);
        } else if is_rare && (definer.is_compound || (definer.is_type && types_need_no_import)) {
            from_anywhere.push(definer);
        }
    }
    let best_first = [from_imports, from_same_folder, from_anywhere];
    best_first.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

/// Weighted PageRank that restarts in proportion to `seeds`. The ranks add up to one, or are all
/// zero if the seeds are. petgraph's own takes neither weights nor seeds, and is quadratic.
pub fn page_rank(graph: &DiGraph<(), f32>, seeds: &[f32], damping: f32) -> Vec<f32> {
    let seed_total = seeds.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let restart_shares: Vec<f32> = seeds.iter().map(|seed| seed / seed_total).collect();
    let mut outgoing_weights = vec![0.0; seeds.len()];
    for edge in graph.raw_edges() {
        outgoing_weights[edge.source().index()] += edge.weight;
    }
    let mut ranks = restart_shares.clone();
    for _ in 0..PAGE_RANK_ROUNDS {
        let flow_per_weight: Vec<f32> = ranks
            .iter()
            .zip(&outgoing_weights)
            .map(|(rank, outgoing)| damping * rank / outgoing)
            .collect();
        ranks.fill(0.0);
        for edge in graph.raw_edges() {
            ranks[edge.target().index()] += flow_per_weight[edge.source().index()] * edge.weight;
        }
        // Whatever did not flow along an edge starts again at the seeds.
        let restarting = 1.0 - ranks.iter().sum::<f32>();
        for (rank, share) in ranks.iter_mut().zip(&restart_shares) {
            *rank += restarting * share;
        }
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
