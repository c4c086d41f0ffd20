//! A command's words, sorted into flags and operands.

/// Whether the space-separated `list` has `word`. An entry that ends in `*` is a prefix.
pub fn lists(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| matches!(byte, b' ' | b'|')).any(|entry| match entry {
        [] => false,
        [prefix @ .., b'*'] => word.as_bytes().starts_with(prefix),
        _ => entry == word.as_bytes(),
    })
}

/// How a program reads its arguments.
#[derive(Clone, Copy, Default)]
pub struct Syntax<'a> {
    /// Lists of the flags that take a value.
    pub valued: &'a [&'a str],
    /// `-name` is one flag, not four.
    pub single_dash: bool,
    /// Flags end at the first operand, as in a wrapper.
    pub leading: bool,
}

#[derive(Default)]
pub struct Args<'a> {
    words: &'a [String],
    flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// The index in `words` of each operand.
    positions: Vec<usize>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
}

impl<'a> Args<'a> {
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        Self::with(words, Syntax { valued: &[valued], ..Syntax::default() })
    }

    pub fn parse_leading(words: &'a [String], valued: &str) -> Self {
        Self::with(words, Syntax { valued: &[valued], leading: true, single_dash: false })
    }

    pub fn with(words: &'a [String], syntax: Syntax<'_>) -> Self {
        let takes_value = |flag: &str| syntax.valued.iter().any(|list| lists(list, flag));
        let mut args = Self { words, ..Self::default() };
        let mut rest = words.iter().map(String::as_str).enumerate();
        while let Some((position, word)) = rest.next() {
            let flags_ended =
                args.separator.is_some() || (syntax.leading && !args.operands.is_empty());
            if flags_ended || word == "-" || !word.starts_with('-') {
                args.operands.push(word);
                args.positions.push(position);
            } else if word == "--" {
                args.separator = Some(args.operands.len());
            } else if word.starts_with("--") || syntax.single_dash {
                args.flags.push(match word.split_once('=') {
                    Some((flag, value)) => (flag.into(), Some(value)),
                    None if takes_value(word) => (word.into(), rest.next().map(|next| next.1)),
                    None => (word.into(), None),
                });
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    let (flag, attached) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    if takes_value(&flag) {
                        let value = Some(attached).filter(|value| !value.is_empty());
                        args.flags.push((flag, value.or_else(|| Some(rest.next()?.1))));
                        break;
                    }
                    args.flags.push((flag, None));
                }
            }
        }
        args
    }

    /// Whether any flag of the list `flags` is given. `--flag=value` asks for that value.
    pub fn has(&self, flags: &str) -> bool {
        self.flags.iter().any(|(flag, value)| match value {
            Some(value) if lists(flags, &format!("{flag}={value}")) => true,
            Some("false" | "none") => false,
            _ => lists(flags, flag),
        })
    }

    /// The values given to the flags of the list `flags`.
    pub fn values(&self, flags: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(flag, _)| lists(flags, flag)).filter_map(|flag| flag.1)
    }

    /// All the words from the operand at `index` on.
    pub fn tail(&self, index: usize) -> &'a [String] {
        self.positions.get(index).map_or(&[], |position| &self.words[*position..])
    }
}
