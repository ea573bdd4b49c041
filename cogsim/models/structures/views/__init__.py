"""The views of the structure models: IRM, CrossCat, the nested CRP, the HDP and word segmentation."""
