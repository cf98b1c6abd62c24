"""The report's section on naive Bayes."""
