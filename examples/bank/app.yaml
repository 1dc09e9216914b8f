# The same assistant over HTTP: start `python server.py`, and give --model=http:app.yaml
url: http://127.0.0.1:8000/chat
body: {history: "{messages}", customer: "{profile}", thread: "{conversation}"}
reply: answer.text
tool_calls: answer.steps
