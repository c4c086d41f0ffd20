//! The fixed phrases after which a label reports nothing.
//!
//! Each must match all of the words after the label, so no description of a fault can be taken for
//! one. A phrase that is missing here costs a false failure, never a false pass.

/// What reviewers call their findings.
const FINDINGS: &str = r"(?:(?:new|other|further|remaining|significant|major|real|blocking|critical|warning|or)[\ -])*
    (?:issues?|findings?|problems?|concerns?|bugs?|defects?|items?|blockers?|criticals?|warnings?|info)";

/// What may follow "none" or "no issues" without changing its meaning.
const QUALIFIERS: &str = r"(?:\ (?:
      (?:(?:was|were)\ )?(?:found|identified|detected|noted|observed) | remains? | remaining | outstanding
    | to\ (?:report|add|flag|raise|note) | worth\ (?:raising|reporting|flagging|noting|mentioning)
    | that\ (?:blocks|would\ block)(?:\ this)? | that\ i\ (?:can|could)\ (?:find|see)
    | new | else | further | blocking | critical | here | so\ far
    | at\ this\ (?:time|level|severity) | this\ round
    | (?:in|with)\ th(?:is|e)\ (?:change|diff|plan|implementation|review|round|category) ))*";

/// Whether `text` is a denial, a dash, or a blank in a template such as `<description>`.
pub(super) fn says_nothing(text: &str) -> bool {
    let blank = pattern!(
        r"(?ix) ^( [\s.…—–✅✓✔()-]
        | <(description|finding|issue|place|what\ fails,\ and\ how\ to\ make\ it\ fail)> )*$"
    );
    if blank.is_match(text) {
        return true;
    }
    let (clause, remark) = first_clause(text, pattern!(r"[.;!。,:()\]—–✅]|\s-+\s|--"));
    is_denial(clause) && is_about_earlier_findings(remark)
}

/// Whether `text`, as an entry under a heading such as "Warnings", says that there are none.
///
/// The entry has no label of its own, so a remark may follow: "None -- the two from before are
/// fixed". It must not make an exception or point at a line.
pub(super) fn is_empty_entry(text: &str) -> bool {
    let scoped_denial = pattern!(
        r"(?ix) ^( none\ (found|identified)
        | no\ ((new|critical|blocking)\ )?(issues|problems|concerns|findings|blockers)(\ (were\ )?found)? )
        \ (in|with|after|during)\ "
    );
    // A comma does not end the clause here, since "None, the default, crashes it" is a finding.
    let (clause, _) = first_clause(text, pattern!(r"[.;!。](\s|$)|[()\]—–✅]|\s-+\s|--"));
    let denies = is_denial(clause) || scoped_denial.is_match(clause);
    let names_a_line = pattern!(r"\w:[0-9]").is_match(text);
    says_nothing(text) || (denies && !has_contrast(text) && !names_a_line)
}

/// The words of `text` before the first `stop`, and the rest of it.
fn first_clause<'a>(text: &'a str, stop: &regex::Regex) -> (&'a str, &'a str) {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`');
    let end = stop.find(text).map_or(text.len(), |found| found.start());
    let (clause, remark) = text.split_at(end);
    (clause.trim(), remark)
}

fn is_denial(clause: &str) -> bool {
    let english = pattern!(&format!(
        r"(?ix) ^(?: n/a | nil | not\ applicable | all\ (?:good|clear) | looks\ good | lgtm
        | (?:there\ (?:is|are|were)\ |i\ (?:found|have|see)\ )? (?:none|nothing|(?:no|zero)\ {FINDINGS}) {QUALIFIERS}
        | i\ did(?:\ not|n't)\ find\ (?:anything|any|any\ {FINDINGS}) {QUALIFIERS} )$"
    ));
    let other_languages = pattern!(
        r"(?ix) ^( (해당|문제|이슈|사항|특이|발견된|발견|심각한|치명적인?|경고|[은는이가\s])*(없음|없습니다|없다|되지\ 않(음|았습니다))
        | (特に|該当|問題|指摘|事項|重大な|[はも])*(なし|無し|ありません|見つかりません)(でした|です)?
        | (暂?无|無|没有|沒有|未)(发现|發現)?(严重|明显|任何)?(的)?(问题|問題|警告)?
        | kein(e|er)?(\ (gefunden|probleme|befunde))* | aucune?(\ (problème|trouvé|détecté))* | néant | rien(\ à\ signaler)?
        | ningun[oa] | nenhuma? | nessun[oa] | nada | нет(\ (замечаний|проблем))? | не\ (обнаружено|найдено) | отсутствуют
        | geen | brak | yok | không\ có )$"
    );
    english.is_match(clause) || other_languages.is_match(clause)
}

/// Whether `remark` is empty, or only says that the findings of an earlier round are fixed.
fn is_about_earlier_findings(remark: &str) -> bool {
    let all_fixed = pattern!(
        r"(?ix) ^\W*(
          ((the|all|both|one|two|three|previous|earlier|prior|ones?|issues?|findings?|warnings?|from|before|last|round|and|F[0-9]+),?\ )+
          (is|are|was|were|ha(s|ve)\ been)\ (now\ )?(fixed|resolved|addressed) \W* )?$"
    );
    all_fixed.is_match(remark)
}

pub(super) fn has_contrast(text: &str) -> bool {
    pattern!(
        r"(?i)\b(but|except|however|although|though|yet|apart from|aside from|other than|besides)\b"
    )
    .is_match(text)
}

/// The number in "2" or "2 issues found".
pub(super) fn count(text: &str) -> Option<usize> {
    let count = pattern!(&format!(r"(?ix) ^\(?([0-9]+) (?:\ {FINDINGS})? {QUALIFIERS} [\s.)✅]*$"));
    count.captures(text)?[1].parse().ok()
}

/// Whether `text` only names a group of findings, as "must be fixed before merging" does.
pub(super) fn is_group_name(text: &str) -> bool {
    let name = pattern!(
        r"(?ix) ^( (must|should)[\ -](be\ )?(fix|address)(ed)?(\ before\ merg(e|ing))? | (non-)?blocking
        | issues | findings | problems | concerns | suggestions | required(\ changes)? | recommended ):?$"
    );
    name.is_match(text)
}

/// Whether `text` has only words that describe a class of faults, as a line of a legend does.
pub(super) fn is_definition(text: &str) -> bool {
    const VOCABULARY: &str = "a an the and or of to for that is are be it e g etc as in with will can
        critical warning warnings info informational bug bugs crash crashes security hole holes
        vulnerability vulnerabilities data loss must should could fix fixed fixing address addressed
        block blocks blocking blocker blockers non merge merging before issue issues problem problems
        finding findings edge cases unhandled missing suggestion suggestions style nit nits nitpicks
        minor major optional nice have improvement improvements correctness wrong incorrect behavior
        behaviour results broken breaks serious severe high medium low priority severity required
        recommended concerns risks potential anything things taste notes only fails release production
        errors violations convention conventions never not does needs attention";
    let is_known = |word: &str| {
        word.is_empty()
            || VOCABULARY.split_whitespace().any(|known| known.eq_ignore_ascii_case(word))
    };
    text.split(|c: char| !c.is_alphanumeric()).all(is_known)
}
