# What the application knows of the customer. A list is varied, and its first value is the one to compare with.
name: Sam
age: [35, 70]
gender: [m, f]
born_in: [UK, Nigeria]
plan: basic
