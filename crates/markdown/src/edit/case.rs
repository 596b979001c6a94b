//! Gives a replacement the case of the text that it replaces.

/// `new_text` in the case of `matched`. Capitals of its own, as in `iPhone`, stay unless `matched` is all capitals.
pub fn match_case(matched: &str, query: &str, new_text: &str) -> String {
    let letters = || matched.chars().filter(|letter| letter.is_lowercase() || letter.is_uppercase());
    if letters().count() > 1 && letters().all(char::is_uppercase) && (matched != query || !has_capital(new_text)) {
        return new_text.to_uppercase();
    }
    let is_title_case = matched.split_whitespace().count() > 1 && matched.split_whitespace().all(starts_with_capital);
    let convert_word = |(index, word): (usize, &str)| {
        let (head, tail) = word.split_at(word.find(char::is_alphabetic).unwrap_or(word.len()));
        let (first, rest) = tail.split_at(tail.chars().next().map_or(0, char::len_utf8));
        let first = match starts_with_capital(matched) {
            _ if has_capital(rest) => first.to_owned(),
            true if index == 0 || (is_title_case && matched != query) => first.to_uppercase(),
            // The caller capitalized the query too, so this capital is not part of the word.
            false if index == 0 && starts_with_capital(query) => first.to_lowercase(),
            _ => first.to_owned(),
        };
        [head, &first, rest].concat()
    };
    new_text.split_inclusive(char::is_whitespace).enumerate().map(convert_word).collect()
}

fn has_capital(text: &str) -> bool {
    text.contains(char::is_uppercase)
}

fn starts_with_capital(text: &str) -> bool {
    text.chars().find(|letter| letter.is_alphabetic()).is_some_and(char::is_uppercase)
}

#[test]
fn each_match_keeps_its_case() {
    let check = |query, new_text, matches: &str, expected: &str| {
        let replaced: Vec<_> = matches.split(", ").map(|matched| match_case(matched, query, new_text)).collect();
        assert_eq!(replaced.join(", "), expected);
    };
    check("colour", "color", "Colour, colour, COLOUR", "Color, color, COLOR");
    check("Colour", "Color", "Colour, colour", "Color, color");
    check("north star", "pole star", "North star, North Star, north star", "Pole star, Pole Star, pole star");
    check("phone", "iPhone", "Phone, phone, PHONE", "iPhone, iPhone, IPHONE");
    check("été", "über", "Été, ÉTÉ", "Über, ÜBER");
}
