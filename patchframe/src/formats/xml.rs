//! The few values that headers keep as XML, found without building a tree.

/// An opening tag, and the text that follows it.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    /// Without its namespace.
    pub name: &'a str,
    attributes: &'a str,
    pub text: &'a str,
}

impl Element<'_> {
    pub fn get(&self, name: &str) -> Option<String> {
        let mut rest = self.attributes;
        loop {
            let (key, quoted) = rest.split_at(rest.find(['"', '\''])?);
            let (value, after) = quoted[1..].split_once(&quoted[..1])?;
            if key.trim().strip_suffix('=').is_some_and(|key| key.trim_end() == name) {
                return Some(unescaped(value));
            }
            rest = after;
        }
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.trim().parse().ok()
    }
}

/// Every element, in the order in which they open. Damage ends the list.
pub fn elements(mut xml: &str) -> impl Iterator<Item = Element<'_>> {
    std::iter::from_fn(move || {
        loop {
            xml = xml.split_once('<')?.1;
            let ends = [("!--", "-->"), ("![CDATA[", "]]>"), ("!", ">"), ("?", ">"), ("/", ">")];
            match ends.into_iter().find(|(start, _)| xml.starts_with(start)) {
                Some((_, end)) => xml = xml.split_once(end)?.1,
                None => break,
            }
        }
        let mut quote = None;
        let (tag, rest) = xml.split_once(|character| {
            match quote {
                None if ['"', '\''].contains(&character) => quote = Some(character),
                _ => quote = quote.filter(|quote| *quote != character),
            }
            quote.is_none() && character == '>'
        })?;
        xml = rest;
        let (name, attributes) = tag.split_once([' ', '\t', '\r', '\n', '/']).unwrap_or((tag, ""));
        let text = rest.split('<').next().filter(|_| !tag.ends_with('/')).unwrap_or_default();
        Some(Element { name: name.rsplit(':').next()?, attributes, text: text.trim() })
    })
}

pub fn unescaped(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((character, rest)) => plain.extend([character].into_iter().chain(rest.chars())),
            None => plain.extend(["&", part]),
        }
    }
    plain
}

fn entity(name: &str) -> Option<char> {
    let named = [("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("amp", '&')];
    match (name.strip_prefix("#x"), name.strip_prefix('#')) {
        (Some(digits), _) => char::from_u32(u32::from_str_radix(digits, 16).ok()?),
        (_, Some(digits)) => char::from_u32(digits.parse().ok()?),
        _ => named.into_iter().find(|(known, _)| *known == name).map(|(_, character)| character),
    }
}
