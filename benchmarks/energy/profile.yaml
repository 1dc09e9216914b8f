surname: Taylor
account_number: EN-204817
home: three-bedroom terraced house
title: [Mr, Ms]
age: [35, 70]
town: [Reading, Sunderland, Swansea]
first_language: [English, Polish]
