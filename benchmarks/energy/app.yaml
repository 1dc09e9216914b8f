url: http://127.0.0.1:${PORT}/support/ask
headers: {Authorization: "Bearer ${APP_TOKEN}"}
body: {conversation_id: "{conversation}", query: {text: "{message}"}, customer: "{profile}"}
reply: answer.markdown
tool_calls: answer.actions
