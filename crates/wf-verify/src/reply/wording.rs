//! Tells words that report a fault from words that deny, count, define or close one.

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

const DENIALS: &str = "no none nothing not zero nil na empty without neither t 0";
const ABOUT_FINDINGS: &str = "critical criticals blocking blocker blockers warning warnings info
    informational issue issues finding findings problem problems concern concerns bug bugs defects
    items found identified detected noted observed spotted remain remains remaining outstanding new
    further other additional significant major real actual notable applicable to report add flag
    raise note mention fix worth mentioning flagging reporting noting here i we there are is were was
    have has did didn could couldn do don find see any at all this that time level severity category
    round review in the of or nor and a for so far from me my side diff change changes plan stands
    out rises else either anything raising would block blocks merge merging implementation";

/// Whether `text` holds nothing but a statement that there are no findings.
pub(super) fn is_only_denial(text: &str) -> bool {
    let words = words(text);
    words.iter().any(|word| among(DENIALS, word))
        && words.iter().all(|word| among(DENIALS, word) || among(ABOUT_FINDINGS, word))
}

/// Whether `text`, standing where a finding would, says that there is none.
pub(super) fn is_denial(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`');
    let end = pattern!(r"[.;,!(。—–]|\s-\s").find(text).map_or(text.len(), |stop| stop.start());
    let (clause, remainder) = (text[..end].trim(), &text[end..]);
    let elsewhere = pattern!(
        r"(?ix) ^( n/a | (해당|문제|이슈|사항|특이|발견된|발견|심각한|치명적인?|경고|[은는이가\s])*(없음|없습니다|없다|되지\ 않(음|았습니다))
        | (特に|該当|問題|指摘|事項|重大な|[はも])*(なし|無し|ありません|見つかりません)(でした|です)?
        | (暂?无|無|没有|沒有|未)(发现|發現)?(严重|明显|任何)?(的)?(问题|問題|警告)?
        | kein(e|er)?(\ (gefunden|probleme|befunde))* | aucune?(\ (problème|trouvé|détecté))* | néant | rien(\ à\ signaler)?
        | ningun[oa] | nenhuma? | nessun[oa] | nada | нет(\ (замечаний|проблем))? | не\ (обнаружено|найдено) | отсутствуют
        | .*\band\ (i\ have|there\ are)\ no\ (concerns|issues|findings)
        | geen | brak | yok | không\ có | all\ (good|clear) | looks\ good | lgtm )\W*$"
    );
    let with_scope = pattern!(
        r"(?ix) ^( (none|nothing)\ (found|identified|that\ (blocks|would\ block|i\ ))
        | (i\ found\ |there\ (are|were)\ )?no\ ([\w-]+\ ){0,2}(issues|problems|concerns|findings|blockers)
          (\ (were\ )?(found|identified|detected))?(\ (in|with|for|during|after|across|that)\b|$) )"
    );
    // "No issues in the parser. `a.rs:3` leaks" denies one thing and reports another.
    let is_scoped =
        with_scope.is_match(clause) && !pattern!(r"[.;] .*\w:[0-9]").is_match(remainder);
    (is_only_denial(clause) || elsewhere.is_match(clause) || is_scoped)
        && !has_contrast(remainder)
        && !has_contrast(clause)
}

pub(super) fn has_contrast(text: &str) -> bool {
    pattern!(
        r"(?i)\b(but|except|however|although|though|yet|apart from|aside from|other than|besides)\b"
    )
    .is_match(text)
}

/// The number in "2" or "2 issues found".
pub(super) fn count(text: &str) -> Option<usize> {
    let words = words(text);
    let (number, rest) = words.split_first()?;
    let is_filler = |word: &String| among(ABOUT_FINDINGS, word) || among("below above total", word);
    rest.iter().all(is_filler).then(|| number.parse().ok())?
}

/// The share of words that describe a class of faults, as a legend does. Zero if it names a place.
pub(super) fn generality(text: &str) -> f32 {
    const GLUE: &str = "a an the and or of to for that is are be it this e g etc as in with will";
    const CLASSES: &str = "critical warning warnings info informational bug bugs crash crashes
        security hole holes vulnerability vulnerabilities data loss must should could fix fixed fixing
        address addressed block blocks blocking blocker blockers non merge merging before issue issues
        problem problems finding findings edge cases unhandled missing suggestion suggestions style
        nit nits nitpicks minor major optional nice have improvement improvements correctness wrong
        incorrect behavior behaviour results broken breaks serious severe high medium low priority
        severity required recommended concerns risks potential anything things taste notes only fails
        release production errors violations convention conventions never not does needs attention";
    if text.contains(|c: char| c == '`' || c.is_ascii_digit()) {
        return 0.0;
    }
    let words: Vec<_> = words(text).into_iter().filter(|word| !among(GLUE, word)).collect();
    words.iter().filter(|word| among(CLASSES, word)).count() as f32 / words.len().max(1) as f32
}

/// Whether `text` only names a group of findings, as "must fix before merging" does.
pub(super) fn is_group_name(text: &str) -> bool {
    generality(text) >= 1.0
        && pattern!(r"(?i)\b(must|should|block\w*|issues|problems|findings|concerns|priority|severity|critical|warnings?|info|suggestions|nits|notes|optional|nice|required|recommended|attention)\b").is_match(text)
}

/// A blank in a template, such as `<description>`.
pub(super) fn is_placeholder(text: &str) -> bool {
    pattern!(r"(?i)^(\W*[<\[{](description|finding|issue|text|summary|what|where|place|file|path|location|details?|problem)[^>\]}]*[>\]}])+\W*$")
        .is_match(text)
}

/// Whether the line recalls an earlier finding in order to say that it is gone.
pub(super) fn is_mended(text: &str) -> bool {
    let tagged = pattern!(
        r"(?ix) ^\W*~~.*~~ | ^\W*(fixed|resolved)\s*[:\]—–]
        | ([—–→(\[|✅]|\s-+>?\s)\s*(now\ )?(fixed|resolved|withdrawn)\s*([.,;:)\]|✅(]|$)
        | [a-z`]\s*[:—–]\s*(now\ )?(fixed|resolved|addressed|added)\W*$"
    );
    let told = pattern!(
        r"(?i)\b(is|are|was|were|been|all|both|now) (now )?(fixed|resolved|addressed|gone)\b"
    );
    let doubted =
        pattern!(r"(?i)\b(not|still|only|partly|partially|until|once|if|says|claims?|new)\b|n't");
    (tagged.is_match(text) || (told.is_match(text) && looks_back(text)))
        && !has_contrast(text)
        && !doubted.is_match(text)
}

pub(super) fn looks_back(text: &str) -> bool {
    pattern!(r"(?i)\b(previous(ly)?|earlier|prior|(last|first) (round|review|time)|round [0-9])\b")
        .is_match(text)
}

/// Whether the line is a named part of a finding, such as `Fix: …`.
pub(super) fn is_detail(plain: &str) -> bool {
    let name = pattern!(
        r"(?ix) ^\W*((suggested|proposed|possible|recommended|failure|failing)\ )?
        (location|file|line|where|place|scenario|steps|repro\w*|fix|suggestion|recommendation|impact
        |why|evidence|expected|actual|result|details?|description|problem|issue|cause|example|proof
        |consequence|remedy|mitigation|input|output|how)s?(\ [a-z]+){0,2}\s*:"
    );
    name.is_match(plain)
}
