//! Reads what the server sends: the model's object, or in the server's or the model's words why there is none.

use serde_json::Value;

use super::Reply;
use super::key::Key;

const LONGEST_QUOTE: usize = 300;

/// The object in a completion's choice. `max_tokens` is what the request allowed.
pub fn read_choice(choice: &Value, max_tokens: u32, key: &Key) -> Reply {
    let message = &choice["message"];
    let refusal = [
        text_of(&message["refusal"], "text"),
        text_of(&message["content"], "refusal"),
    ]
    .concat();
    if !refusal.trim().is_empty() {
        return Err(format!("the model refused: {}", quote(&refusal, key)));
    }
    match choice["finish_reason"].as_str() {
        Some("length") => {
            return Err(format!(
                "the reply was cut off at {max_tokens} tokens (--max-tokens)"
            ));
        }
        Some("content_filter") => {
            return Err("the server's content filter stopped the reply".into());
        }
        _ if !choice["error"].is_null() => {
            return Err(format!(
                "the server broke the reply off: {}",
                complaint(&choice.to_string(), key)
            ));
        }
        _ => {}
    }
    // Without a schema, a model may think aloud first, or wrap the object in prose.
    let content = text_of(&message["content"], "text");
    let content = content.rsplit("</think>").next().unwrap_or_default().trim();
    let object = content.find('{').and_then(|start| {
        serde_json::Deserializer::from_str(&content[start..])
            .into_iter::<Value>()
            .next()?
            .ok()
    });
    let object = object.and_then(|object| match key.is_placeholder() {
        true => Some(object),
        false => serde_json::from_str(&key.hide_in(&object.to_string())).ok(),
    });
    object.ok_or_else(|| match content {
        "" => "the model's reply is empty".into(),
        _ => format!(
            "in place of an object, the model wrote: {}",
            quote(content, key)
        ),
    })
}

/// A message's text is a string, or a list of parts that each hold some under `field`.
fn text_of(content: &Value, field: &str) -> String {
    match content {
        Value::String(text) if field == "text" => text.clone(),
        Value::Array(parts) => parts
            .iter()
            .filter_map(|part| part[field].as_str())
            .collect(),
        _ => String::new(),
    }
}

/// The message in a server's error, wherever that server puts it.
pub fn complaint(body: &str, key: &Key) -> String {
    // Decoded first, as JSON's escapes would disguise the key.
    let Ok(whole) = serde_json::from_str::<Value>(body) else {
        return quote(body, key);
    };
    let places = [
        "/error/message",
        "/0/error/message",
        "/error",
        "/detail",
        "/message",
    ];
    let message = places
        .iter()
        .find_map(|place| whole.pointer(place)?.as_str());
    quote(
        &message.map_or_else(|| whole.to_string(), String::from),
        key,
    )
}

/// On one short line, and without the key.
pub fn quote(text: &str, key: &Key) -> String {
    let hidden = key.hide_in(text.trim());
    hidden
        .chars()
        .take(LONGEST_QUOTE)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_way_of_giving_no_answer_has_its_own_words() {
        let read = |choice: Value| read_choice(&choice, 9, &Key::default());
        let parts = json!([{ "text": "{\"a\":" }, { "text": "1}" }]);
        assert_eq!(
            read(json!({ "message": { "content": parts, "refusal": null } })),
            Ok(json!({ "a": 1 }))
        );
        for (choice, words) in [
            (
                json!({ "message": { "content": null, "refusal": "Not today." } }),
                "refused: Not today.",
            ),
            (
                json!({ "message": { "content": [{ "refusal": "Never." }] } }),
                "refused: Never.",
            ),
            (
                json!({ "message": { "content": "<think>{}</think> I can't.\n" } }),
                "wrote: I can't.",
            ),
            (json!({ "message": { "content": "" } }), "is empty"),
            (
                json!({ "message": { "content": "{}" }, "finish_reason": "length" }),
                "cut off at 9 tokens",
            ),
            (
                json!({ "message": {}, "finish_reason": "content_filter" }),
                "content filter",
            ),
            (
                json!({ "error": { "message": "no memory" } }),
                "broke the reply off: no memory",
            ),
        ] {
            let reason = read(choice).unwrap_err();
            assert!(reason.contains(words), "{reason}");
        }
    }

    #[test]
    fn a_server_s_message_is_found_in_each_usual_place() {
        let nested = json!({ "error": { "message": "busy" } });
        for body in [
            json!([nested]),
            nested,
            json!({ "error": "busy" }),
            json!({ "detail": "busy" }),
        ] {
            assert_eq!(complaint(&body.to_string(), &Key::default()), "busy");
        }
    }
}
